#include "proxy/io/buffer_budget.h"
#include "tests/unit/support.h"

TEST(buffer_budget, gives_up_the_longest_stalled_and_only_past_the_limit)
{
    struct buffer_budget budget;
    struct budget_entry moving = {.owner = &moving};
    struct budget_entry dribbling = {.owner = &dribbling};
    struct budget_entry late = {.owner = &late};
    buffer_budget_init(&budget, 0);
    buffer_budget_update(&budget, &moving, 10, 0, 1);
    buffer_budget_update(&budget, &dribbling, 10, 0, 1);
    buffer_budget_update(&budget, &moving, 10, 1, 1);
    buffer_budget_update(&budget, &dribbling, 20, 0, 1);
    buffer_budget_update(&budget, &late, BUFFER_BUDGET_MAX_SIZE - 30, 0, 1);
    cr_expect(buffer_budget_next_to_evict(&budget, 1) == NULL);
    buffer_budget_update(&budget, &moving, 11, 2, 1);
    cr_expect(buffer_budget_next_to_evict(&budget, 1) == &dribbling);
    buffer_budget_update(&budget, &dribbling, 0, 0, 1);
    cr_expect(buffer_budget_next_to_evict(&budget, 1) == NULL &&
              budget.size == BUFFER_BUDGET_MAX_SIZE - 19);
}

TEST(buffer_budget, spares_whatever_has_moved_within_the_grace_period)
{
    struct buffer_budget budget;
    struct budget_entry slow = {.owner = &slow};
    buffer_budget_init(&budget, 100);
    for (int64_t now = 0; now < 1000; now += 99) {
        cr_expect(buffer_budget_next_to_evict(&budget, now) == NULL);
        buffer_budget_update(&budget, &slow, BUFFER_BUDGET_MAX_SIZE + 1, (uint64_t)now, now);
        cr_expect(buffer_budget_is_exceeded(&budget));
    }
    buffer_budget_update(&budget, &slow, BUFFER_BUDGET_MAX_SIZE + 2, 990, 1050);
    cr_expect(buffer_budget_next_to_evict(&budget, 1089) == NULL);
    cr_expect(buffer_budget_next_to_evict(&budget, 1090) == &slow);
}
