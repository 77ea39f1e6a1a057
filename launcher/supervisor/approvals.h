/*
 * The questions of one run. The oldest that is waiting is put to the user, or to the delegate.
 * Any of them can be answered from outside, and so can those that found the user away.
 */
#pragma once

#include "launcher/supervisor/approval_command.h"
#include "launcher/supervisor/reload.h"

enum {
    APPROVALS_MAX_MISSED = 64,
    APPROVALS_MAX_QUESTIONS = MESSAGE_MAX_QUESTIONS + APPROVALS_MAX_MISSED
};

enum presence { PRESENCE_PRESENT, PRESENCE_AWAY, PRESENCE_SILENCED };

struct approvals {
    const struct audit *audit;
    const struct proxy_process *proxy;
    struct terminal *terminal; /* or NULL */
    struct reload *reload;
    struct approval_command *approval_command;
    int64_t timeout_ms;
    pid_t init;

    struct question *questions; /* oldest first */
    size_t count;
    enum presence presence;
    bool is_asking;
    struct destination current;
    struct prompt prompt;
    struct event *timer;
    struct event *approval_command_exit;
};

/* The first group of fields must be set. */
void approvals_open(struct approvals *approvals, struct event_base *base);

/* Takes a question from the proxy, trusting none of its fields. */
void approvals_add(struct approvals *approvals, const struct message_question *message);

/*
 * Answers the question about this destination. Fails if there is none, or if the choice could not
 * be saved; it then holds for this run.
 */
bool approvals_answer(struct approvals *approvals, const struct destination *destination,
                      enum choice choice, const char *by, struct error *error);

/* Drops the questions that the rules have come to answer. */
void approvals_review(struct approvals *approvals);

void approvals_close(struct approvals *approvals);
