/*
 * Runs a command of `sbx-net exec` in a container. A monitor process on the host starts the
 * engine's client, reports how that ended, and delivers signals, which the client does not pass on.
 */
#pragma once

#include "launcher/backend/exec_request.h"

/*
 * Executes the engine's client for this request, in place of the calling process. With
 * `passes_terminal`, the standard streams are a pty that the command is to take for its session.
 */
typedef void exec_monitor_client(const void *context, const struct exec_request *request,
                                 bool passes_terminal);

/* Starts a monitor for the command that is requested on `channel`. The caller closes `channel`. */
void exec_monitor_start(int channel, exec_monitor_client *client, const void *context);
