/* The client side of the control socket: finds this user's live runs, and sends them requests. */
#pragma once

#include "audit/audit.h"
#include "launcher/control/protocol.h"
#include "launcher/terminal/prompt.h"

struct run_question {
    char run[AUDIT_RUN_SIZE];
    char workspace[512]; /* cut to fit */
    struct question question;
};

/*
 * Returns an array with the state of each live run, oldest first, or NULL on failure. A run that
 * does not reply has only the fields `run`, `pid` and `stopped`.
 */
json_t *control_client_list_runs(const struct xdg_dirs *xdg, struct error *error);

/*
 * Returns the state of the one run whose name starts or ends with `name_part`, or NULL. Without a
 * `name_part`, that is the run in this folder, or the only one. `where` says how to name a run.
 */
json_t *control_client_choose_run(const struct xdg_dirs *xdg, const char *name_part,
                                  const char *where, struct error *error);

/* Has a run start the command that `fds` describe. Returns the open connection, or -1. */
int control_client_exec(const struct xdg_dirs *xdg, const char *run, const struct packet_fds *fds,
                        struct error *error);

/* Lists the open questions of all live runs, in an array for the caller to free. */
bool control_client_list_questions(const struct xdg_dirs *xdg, struct run_question **out,
                                   size_t *count, struct error *error);

/* Sends and releases `request`. If the run refuses, fails with the run's own error message. */
bool control_client_request(const struct xdg_dirs *xdg, const char *run, json_t *request,
                            struct error *error);

/* Answers a run's open question about `destination`. */
bool control_client_answer(const struct xdg_dirs *xdg, const char *run,
                           const struct destination *destination, enum choice choice,
                           struct error *error);
