/* Questions to the supervisor about destinations that no rule covers, and its answers. */
#pragma once

#include "allowlist/decision.h"
#include "common/message.h"
#include "proxy/io/wait_queue.h"

/* Past this many, an answer for the whole run counts only for those who were waiting. */
enum { ASK_MAX_REMEMBERED = 65536 };

/* One connection's part in a question. */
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
 * Gives the asker its answer if there is one. Otherwise it joins the question about this
 * destination, and is woken later. `client` is its socket, by which the program can be found.
 */
void ask_join(struct ask_table *asks, const struct destination *destination, int client,
              struct ask_waiter *ask_waiter);

/* Tells whether the destination was approved for the whole run. */
bool ask_is_approved_for_run(const struct ask_table *asks, const struct destination *destination);

void ask_take_answer(struct ask_table *asks, const struct message_answer *answer);

/* Takes an asker out of its question, which stays open. */
void ask_withdraw(struct ask_waiter *ask_waiter);

/* Forgets everything. Those who still wait are woken as timed out. */
void ask_clear(struct ask_table *asks);
