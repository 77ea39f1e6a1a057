/* The rules of a run, and the proxy process that enforces them. */
#pragma once

#include "launcher/config/ruleset.h"
#include "launcher/run/config.h"
#include "launcher/run/tls_setup.h"
#include "launcher/supervisor/approval_command.h"
#include "launcher/supervisor/secret_refresh.h"

struct run_network {
    struct ruleset rules; /* its policy is NULL in a run with no sandbox */
    char policy_hash[RULESET_HASH_SIZE];
    enum unlisted unlisted;
    struct upstream_route upstream;
    struct approval_command approval_command;
    struct tls_setup tls_setup;
    struct secret_refresh secret_refresh;

    /* Who may use a port on the host's network, beside this machine's loopback. */
    const struct address_range *clients;
    size_t client_count;

    const struct gateway_settings *gateway; /* for the worker that is about to start, or NULL */

    struct proxy_process proxy;
    struct tls_helper_process tls_helper;
};

/* Loads the rules, and finds the upstream proxy and the approval command. */
bool run_network_prepare(struct run_network *network, const struct run_config *config,
                         struct error *error);

/* Forks the proxy or a further worker, and returns the channel for its listeners. Signals must be
 * blocked. */
int run_network_start(struct run_network *network, const struct run_config *config,
                      const struct audit *audit, const struct sandbox_features *features);

/* Waits until the proxy has all its listeners, which it knows when that channel is closed. */
bool run_network_await(struct run_network *network, struct error *error);

/* Kills and reaps each worker that is left. */
void run_network_reap(struct run_network *network);

void run_network_free(struct run_network *network);
