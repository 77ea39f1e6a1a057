/* Questions to the supervisor about destinations that no rule covers, and its answers. */
#pragma once

#include "allowlist/decision.h"
#include "common/message.h"
#include "proxy/io/wait_queue.h"

/* Past this many entries, an answer for the whole run applies only to the waiting connections. */
enum { ASK_MAX_REMEMBERED = 65536 };

/* The state of one connection that needs an answer. */
struct ask_waiter {
    struct waiter *waiter;
    enum { ASK_WAITER_IDLE, ASK_WAITER_WAITING, ASK_WAITER_ANSWERED } state;
    enum reason answer;
    LIST_ENTRY(ask_waiter) link;
};

struct ask_table {
    int supervisor;
    void *by_destination;
    size_t count;
    size_t open_count;
};

/*
 * Gives `ask_waiter` the answer about this destination, if there is one. Otherwise the waiter joins
 * the question, which is sent if new, and is woken later. `client` is the connection's socket, from
 * which the supervisor can find the program.
 */
void ask_join(struct ask_table *asks, const struct destination *destination, int client,
              struct ask_waiter *ask_waiter);

/* Tells whether the destination was approved for the whole run. */
bool ask_is_approved_for_run(const struct ask_table *asks, const struct destination *destination);

/* Records the supervisor's answer, and wakes the connections that wait for it. */
void ask_take_answer(struct ask_table *asks, const struct message_answer *answer);

/* Removes a waiter from its question. The question stays open. */
void ask_withdraw(struct ask_waiter *ask_waiter);

/* Forgets all questions and answers. Remaining waiters are woken as timed out. */
void ask_clear(struct ask_table *asks);
