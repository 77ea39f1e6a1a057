/*
 * The supervisor's part in `sbx-net exec`. It logs a command, passes the request to the back end,
 * and then relays signals one way and the exit status the other. It keeps none of the streams.
 */
#pragma once

#include "audit/audit.h"
#include "common/message.h"
#include "launcher/backend/backend.h"
#include "launcher/backend/exec_request.h"

#include <event2/event.h>

struct exec_sessions {
    const struct sandbox *sandbox; /* NULL if the proxy runs alone */
    const struct settings *settings;
    const struct audit *audit;
    struct event_base *base;
    uint64_t started; /* how many commands there have been */
    struct exec_session *items[EXEC_MAX_COMMANDS];
};

/* Has the command of a request started. The caller still closes `client` and `fds`. */
bool exec_sessions_start(struct exec_sessions *sessions, int client, const struct packet_fds *fds,
                         struct error *error);

/* Closes the connections, by which the clients learn that the run has ended. */
void exec_sessions_close(struct exec_sessions *sessions);

/* Returns the exit status that stands for the back end's last message about a command. */
int exec_sessions_status(const struct message *last);
