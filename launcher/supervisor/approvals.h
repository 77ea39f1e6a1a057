/*
 * The queue of a run's questions about unlisted hosts. The oldest waiting question is shown on the
 * terminal, or passed to the approval command. `sbx-net approve` can answer any question in the
 * queue, including one that has timed out.
 */
#pragma once

#include "launcher/supervisor/approval_command.h"
#include "launcher/supervisor/links.h"
#include "launcher/supervisor/reload.h"

#include <jansson.h>

enum {
    APPROVALS_MAX_FOR_RUN = 65536, /* as many as the proxy remembers */
    APPROVALS_MAX_MISSED = 64,     /* room for questions that no longer wait */
    APPROVALS_MAX_QUESTIONS = MESSAGE_MAX_QUESTIONS + APPROVALS_MAX_MISSED
};

enum presence {
    PRESENCE_PRESENT,
    PRESENCE_AWAY,     /* a question timed out; new ones are refused until a key or an answer */
    PRESENCE_SILENCED, /* the user chose "stop asking" */
};

struct approvals {
    const struct audit *audit;
    const struct proxy_process *proxy;
    struct terminal *terminal; /* or NULL */
    struct reload *reload;
    struct links *links; /* their questions take turns with ours */
    struct approval_command *approval_command;
    int64_t timeout_ms;
    bool offers_read_only;
    pid_t init; /* of the sandbox, or 0 */

    struct question *questions; /* oldest first */
    size_t count;
    json_t *for_run;  /* answers that hold for the run: from a plain rule to whether it allows */
    json_t *for_next; /* plain rules whose next connection is allowed, at whichever worker */
    enum presence presence;
    bool is_asking;
    struct destination current; /* being asked about, if `is_asking` */
    struct prompt prompt;
    struct event *timer;
    struct event *approval_command_exit;
};

/* The caller must first set the fields from `audit` to `init`. */
void approvals_open(struct approvals *approvals, struct event_base *base);

/* Queues a question from the proxy, or answers it at once. No field of the message is trusted. */
void approvals_add(struct approvals *approvals, const struct proxy_process *worker,
                   const struct message_question *message);

/*
 * Answers the question about this destination. `by` names the answer's source in the audit log.
 * Fails if there is no such question or choice, or if the choice could not be saved as a rule. An
 * unsaved choice still holds for this run.
 */
bool approvals_answer(struct approvals *approvals, const struct destination *destination,
                      enum choice choice, const char *by, struct error *error);

/* Removes the questions that the current rules decide. Call this after the rules have changed. */
void approvals_review(struct approvals *approvals);

/* Refuses the waiting questions as timed out, and frees the queue. */
void approvals_close(struct approvals *approvals);
