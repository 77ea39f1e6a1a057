#include "proxy/io/buffer_budget.h"
#include "tests/unit/support.h"

TEST(hoard, gives_up_the_longest_stalled_and_only_past_the_limit)
{
    struct hoard hoard;
    struct holding moving = {.owner = &moving};
    struct holding dribbling = {.owner = &dribbling};
    struct holding late = {.owner = &late};
    hoard_init(&hoard, 0);
    hoard_update(&hoard, &moving, 10, 0, 1);
    hoard_update(&hoard, &dribbling, 10, 0, 1);
    hoard_update(&hoard, &moving, 10, 1, 1);
    hoard_update(&hoard, &dribbling, 20, 0, 1);
    hoard_update(&hoard, &late, HOARD_MAX_SIZE - 30, 0, 1);
    cr_expect(hoard_victim(&hoard, 1) == NULL);
    hoard_update(&hoard, &moving, 11, 2, 1);
    cr_expect(hoard_victim(&hoard, 1) == &dribbling);
    hoard_update(&hoard, &dribbling, 0, 0, 1);
    cr_expect(hoard_victim(&hoard, 1) == NULL && hoard.size == HOARD_MAX_SIZE - 19);
}

TEST(hoard, spares_whatever_has_moved_within_the_grace_period)
{
    struct hoard hoard;
    struct holding slow = {.owner = &slow};
    hoard_init(&hoard, 100);
    for (int64_t now = 0; now < 1000; now += 99) {
        cr_expect(hoard_victim(&hoard, now) == NULL);
        hoard_update(&hoard, &slow, HOARD_MAX_SIZE + 1, (uint64_t)now, now);
        cr_expect(hoard_is_exceeded(&hoard));
    }
    hoard_update(&hoard, &slow, HOARD_MAX_SIZE + 2, 990, 1050);
    cr_expect(hoard_victim(&hoard, 1089) == NULL);
    cr_expect(hoard_victim(&hoard, 1090) == &slow);
}
