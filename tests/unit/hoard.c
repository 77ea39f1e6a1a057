#include "proxy/stream/hoard.h"
#include "tests/unit/support.h"

TEST(hoard, gives_up_the_longest_stuck_and_only_past_the_limit)
{
    struct hoard hoard;
    struct holding moving = {.owner = &moving};
    struct holding dribbling = {.owner = &dribbling};
    struct holding late = {.owner = &late};
    hoard_init(&hoard);
    hoard_update(&hoard, &moving, 10, 0);
    hoard_update(&hoard, &dribbling, 10, 0);
    hoard_update(&hoard, &moving, 10, 1);
    hoard_update(&hoard, &dribbling, 20, 0);
    hoard_update(&hoard, &late, HOARD_MAX_SIZE - 30, 0);
    cr_expect(hoard_victim(&hoard) == NULL);
    hoard_update(&hoard, &moving, 11, 2);
    cr_expect(hoard_victim(&hoard) == &dribbling);
    hoard_update(&hoard, &dribbling, 0, 0);
    cr_expect(hoard_victim(&hoard) == NULL && hoard.kinds[0].size == HOARD_MAX_SIZE - 30);
}

TEST(hoard, the_kind_that_holds_more_pays)
{
    for (uint64_t progress = 0; progress <= 1; progress++) {
        struct hoard hoard;
        struct holding small = {.owner = &small};
        struct holding large = {.owner = &large};
        hoard_init(&hoard);
        hoard_update(&hoard, &small, 1, progress);
        hoard_update(&hoard, &large, HOARD_MAX_SIZE, !progress);
        cr_expect_eq(hoard_victim(&hoard), &large);
    }
}
