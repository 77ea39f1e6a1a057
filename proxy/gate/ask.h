/* Questions to the supervisor about destinations that no rule covers, and its answers. */
#pragma once

#include "allowlist/decision.h"
#include "common/message.h"
#include "proxy/io/wait_queue.h"

/* Past this many, an answer for the whole run counts only for those who were waiting. */
enum { CONSENT_MAX_REMEMBERED = 65536 };

/* One connection's part in a question. */
struct asker {
    struct waiter *waiter;
    enum { ASKER_IDLE, ASKER_WAITING, ASKER_ANSWERED } state;
    enum reason answer;
    LIST_ENTRY(asker) link;
};

struct consent {
    int supervisor;
    void *by_destination;
    size_t count;
    size_t open_count;
};

/*
 * Gives the asker its answer if there is one. Otherwise it joins the question about this
 * destination, and is woken later. `client` is its socket, by which the program can be found.
 */
void consent_ask(struct consent *consent, const struct destination *destination, int client,
                 struct asker *asker);

/* Tells whether the destination was approved for the whole run. */
bool consent_lasts(const struct consent *consent, const struct destination *destination);

void consent_take_answer(struct consent *consent, const struct message *answer);

/* Takes an asker out of its question, which stays open. */
void consent_withdraw(struct asker *asker);

/* Forgets everything. Those who still wait are woken as timed out. */
void consent_clear(struct consent *consent);
