/*
 * A limit on the total memory of all connections' buffers. Each connection's buffers are bounded,
 * but thousands can fill them at once. Over the limit, the connection that has made no progress for
 * the longest time is reset, unless that time is still within the budget's grace period.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

enum { BUFFER_BUDGET_MAX_SIZE = 64 * 1024 * 1024 };

struct budget_entry {
    void *owner;
    size_t size;
    uint64_t progress;
    int64_t stalled_since_ms;
    TAILQ_ENTRY(budget_entry) link;
};

struct buffer_budget {
    TAILQ_HEAD(, budget_entry) entries; /* entries that hold memory, longest stalled first */
    size_t size;
    int64_t grace_ms;
};

void buffer_budget_init(struct buffer_budget *budget, int64_t grace_ms);

/* Sets an entry's size. `progress` is any number that changes when the owner forwards data. */
void buffer_budget_update(struct buffer_budget *budget, struct budget_entry *entry, size_t size,
                          uint64_t progress, int64_t now_ms);

bool buffer_budget_is_exceeded(const struct buffer_budget *budget);

/* Returns the owner that has to be reset next, or NULL. */
void *buffer_budget_next_to_evict(const struct buffer_budget *budget, int64_t now_ms);
