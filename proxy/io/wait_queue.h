/*
 * Waiting without callbacks. A caller that cannot continue joins a queue. Its own event wakes it on
 * a later turn of the event loop, where it tries again. So no function is ever re-entered.
 */
#pragma once

#include <event2/event.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/queue.h>

struct waiter {
    struct event *wake;
    bool queued;
    LIST_ENTRY(waiter) link;
};

LIST_HEAD(wait_queue, waiter);

static inline void wait_queue_leave(struct waiter *waiter)
{
    if (waiter->queued)
        LIST_REMOVE(waiter, link);
    waiter->queued = false;
}

static inline void wait_queue_join(struct waiter *waiter, struct wait_queue *queue)
{
    wait_queue_leave(waiter);
    LIST_INSERT_HEAD(queue, waiter, link);
    waiter->queued = true;
}

static inline void wait_queue_wake(struct waiter *waiter)
{
    wait_queue_leave(waiter);
    event_active(waiter->wake, 0, 0);
}

static inline void wait_queue_wake_all(struct wait_queue *queue)
{
    while (!LIST_EMPTY(queue))
        wait_queue_wake(LIST_FIRST(queue));
}
