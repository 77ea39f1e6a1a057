/* Forks the proxy, and confines it before it reads a byte from the sandbox. */
#pragma once

#include "common/message.h"
#include "launcher/config/settings.h"
#include "launcher/confine/features.h"
#include "proxy/proxy.h"

#include <sys/types.h>

enum { PROXY_PROCESS_MAX_CA_SIZE = 64 * 1024 };

struct proxy_process {
    pid_t pid;
    int channel;
    int stderr_fd; /* a pipe from the proxy's stderr, so that it never holds the user's terminal */
    pid_t tls_helper;           /* 0 until the proxy asks for one */
    unsigned index;             /* among the workers of a gateway */
    struct proxy_process *next; /* the next worker; a run has only one */
};

/* Sets `settings.supervisor`. The proxy gets a copy of the policy, and the caller keeps its own. */
struct proxy_process proxy_process_start(struct proxy_settings settings,
                                         const struct sandbox_features *features);

/* Waits for the proxy's next message while it starts. If none comes, the proxy is reaped. */
bool proxy_process_await(struct proxy_process *process, int *fd, struct error *error);

/* Receives the CA certificate for the sandbox to trust. A proxy that inspects sends that first. */
bool proxy_process_await_ca(struct proxy_process *process, struct buffer *out, struct error *error);

/* Returns whether the channel is at most a quarter full. Check before any non-urgent message. */
bool proxy_process_has_room(const struct proxy_process *process);

/* Sends a message. A proxy that cannot receive it might act on stale state, and is killed. */
void proxy_process_send(const struct proxy_process *process, const struct message *message, int fd);

/*
 * Waits for the proxy to exit, after killing it if `kill_first`. Fails, with the cause in `error`,
 * unless the proxy exited with 0 and wrote nothing to stderr.
 */
bool proxy_process_reap(struct proxy_process *process, bool kill_first, struct error *error);

/* The process of proxy/tls_helper.h, and what is needed to start it. */
struct tls_helper_process {
    pid_t pid; /* of a late helper; 0 until it is started */
    const struct sandbox_features *features;
    /* This runs in the new process, and loads the root certificates into `out`. */
    bool (*load_roots)(const struct tls_helper_process *process, struct inspector_settings *out);
    const struct grants *grants;
    struct tls_setup *tls_setup;
};

/* Starts this proxy's TLS helper on the channel, unless it has one. Reaping the proxy ends it. */
void proxy_process_start_tls_helper(struct proxy_process *proxy,
                                    const struct tls_helper_process *process, int channel);

/* Starts a TLS helper with a CA. It sends the certificate on `report`, or closes that and exits. */
bool proxy_process_start_late_helper(struct tls_helper_process *process, int channel, int report,
                                     const char *run);

void proxy_process_stop_tls_helper(const struct tls_helper_process *process);

/* Finds the upstream proxy, if any, and its exceptions, from the settings and NO_PROXY. */
bool proxy_process_find_upstream(const struct settings *settings, struct upstream_route *out,
                                 struct error *error);
