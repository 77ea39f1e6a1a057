/* Forks the proxy, and confines it before it reads a byte from the sandbox. */
#pragma once

#include "common/message.h"
#include "launcher/config/settings.h"
#include "launcher/confine/features.h"
#include "proxy/proxy.h"

#include <sys/types.h>

struct proxy_process {
    pid_t pid;
    int channel;
    int stderr_fd; /* its stderr, so that it never holds the user's terminal */
};

/* Fills in `settings.supervisor` itself. The proxy gets a copy of the policy; the caller keeps its
 * own. */
struct proxy_process proxy_process_start(struct proxy_settings settings,
                                         const struct sandbox_features *features);

/* Waits for the proxy's next message while it starts. If none comes, the proxy is reaped. */
bool proxy_process_await(struct proxy_process *process, int *fd, struct error *error);

/* In a run that inspects, the proxy first sends the certificate that the sandbox has to trust. */
bool proxy_process_await_ca(struct proxy_process *process, struct buffer *out, struct error *error);

/* Tells whether the channel is at most a quarter full. Messages that can wait, wait for that. */
bool proxy_process_has_room(const struct proxy_process *process);

/* Sends an order. A proxy that cannot take it might act on stale ones, so it is killed. */
void proxy_process_send(const struct proxy_process *process, const struct message *message, int fd);

/* Waits for it to end, killing it first if asked. Fails, saying how it ended, unless that was well.
 */
bool proxy_process_reap(struct proxy_process *process, bool kill_first, struct error *error);

/* Works out the way out from the settings and NO_PROXY. */
bool proxy_process_find_upstream(const struct settings *settings, struct upstream_route *out,
                                 struct error *error);
