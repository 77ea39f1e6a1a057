/*
 * --secret-refresh: runs each --secret-command again during the run. A child process collects the
 * output and sends it to the proxy, so the value is never in the supervisor, which forks others.
 */
#pragma once

#include "launcher/supervisor/proxy_process.h"
#include "launcher/tools/subprocess.h"

#include <event2/event.h>

struct secret_refresh {
    struct refresh_job *jobs;
    size_t count;
    int64_t interval_ms;
    const struct proxy_process *proxy;
    const struct audit *audit;
};

/* Resolves the commands. Call it before the sandbox starts, which could plant files for them. */
bool secret_refresh_prepare(struct secret_refresh *refresh, const struct grants *grants,
                            const struct secrets *secrets, struct error *error);

void secret_refresh_start(struct secret_refresh *refresh, struct event_base *base,
                          const struct proxy_process *proxy, const struct audit *audit);

/* Kills the commands that are still running. */
void secret_refresh_stop(struct secret_refresh *refresh);

void secret_refresh_free(struct secret_refresh *refresh);
