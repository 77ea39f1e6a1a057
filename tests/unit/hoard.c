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
    cr_expect(hoard_victim(&hoard) == NULL && hoard.size == HOARD_MAX_SIZE - 19);
}
