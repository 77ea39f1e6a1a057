#include "proxy/io/buffer_budget.h"

void buffer_budget_init(struct buffer_budget *budget, int64_t grace_ms)
{
    *budget = (struct buffer_budget){.grace_ms = grace_ms};
    TAILQ_INIT(&budget->entries);
}

void buffer_budget_update(struct buffer_budget *budget, struct budget_entry *entry, size_t size,
                          uint64_t progress, int64_t now_ms)
{
    const bool keeps_position = entry->size > 0 && size > 0 && progress == entry->progress;
    if (entry->size > 0 && !keeps_position)
        TAILQ_REMOVE(&budget->entries, entry, link);
    if (size > 0 && !keeps_position) {
        TAILQ_INSERT_TAIL(&budget->entries, entry, link);
        entry->stalled_since_ms = now_ms;
    }
    budget->size = budget->size - entry->size + size;
    entry->size = size;
    entry->progress = progress;
}

bool buffer_budget_is_exceeded(const struct buffer_budget *budget)
{
    return budget->size > BUFFER_BUDGET_MAX_SIZE;
}

void *buffer_budget_next_to_evict(const struct buffer_budget *budget, int64_t now_ms)
{
    if (!buffer_budget_is_exceeded(budget))
        return NULL;
    const struct budget_entry *oldest = TAILQ_FIRST(&budget->entries);
    return now_ms - oldest->stalled_since_ms >= budget->grace_ms ? oldest->owner : NULL;
}
