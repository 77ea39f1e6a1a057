/*
 * The questions of one run. The oldest that is waiting is put to the user, or to the delegate.
 * Any of them can be answered from outside, and so can those that found the user away.
 */
#pragma once

#include "launcher/supervisor/approval_command.h"
#include "launcher/supervisor/reload.h"

enum { DESK_MAX_MISSED = 64, DESK_MAX_QUESTIONS = MESSAGE_MAX_QUESTIONS + DESK_MAX_MISSED };

enum presence { DESK_PRESENT, DESK_AWAY, DESK_SILENCED };

struct desk {
    const struct audit *audit;
    const struct proxy_process *proxy;
    struct terminal *terminal; /* or NULL */
    struct reload *reload;
    struct delegate *delegate;
    int64_t timeout_ms;
    pid_t init;

    struct question *questions; /* oldest first */
    size_t count;
    enum presence presence;
    bool posing;
    struct destination posed;
    struct prompt prompt;
    struct event *timer;
    struct event *delegate_end;
};

/* The first group of fields must be set. */
void desk_open(struct desk *desk, struct event_base *base);

/* Takes a question from the proxy, trusting none of its fields. */
void desk_take(struct desk *desk, const struct message *message);

/*
 * Answers the question about this destination. Fails if there is none, or if the choice could not
 * be saved; it then holds for this run.
 */
bool desk_answer(struct desk *desk, const struct destination *destination, enum choice choice,
                 const char *by, struct error *error);

/* Drops the questions that the rules have come to answer. */
void desk_review(struct desk *desk);

void desk_close(struct desk *desk);
