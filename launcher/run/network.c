#include "launcher/run/network.h"

bool run_network_prepare(struct run_network *network, const struct run_config *config,
                         struct error *error)
{
    const struct settings *settings = &config->loaded.settings;
    if (!proxy_process_find_upstream(settings, &network->upstream, error))
        return false;
    if (!ruleset_load(&config->loaded, &network->rules, error))
        return false;
    for (size_t i = 0; i < network->rules.file_count; i++) {
        if (!grants_check_allowlist(&config->grants, network->rules.files[i].list.path, error))
            return false;
    }
    network->unlisted = settings_unlisted(settings);
    if (!settings->approval_command)
        return true;
    return subprocess_prepare("--approval-command", settings->approval_command, &config->grants,
                              &network->approval_command.program, error);
}

static bool load_roots(const struct tls_helper_process *process, struct inspector_settings *out)
{
    struct error error;
    if (!tls_setup_load_roots(process->grants, process->tls_setup, &error))
        return false;
    *out = tls_setup_settings(process->tls_setup);
    return true;
}

static void add_worker(struct proxy_process *first, struct proxy_process worker)
{
    struct proxy_process *last = first;
    while (last->next)
        last = last->next;
    worker.index = last->index + 1;
    last->next = memory_zeroed(sizeof worker);
    *last->next = worker;
}

int run_network_start(struct run_network *network, const struct run_config *config,
                      const struct audit *audit, const struct sandbox_features *features)
{
    int channel[2];
    message_channel(channel);
    const struct proxy_settings settings = {
        .policy = network->rules.policy,
        .unlisted = network->unlisted,
        .is_strict = config->loaded.settings.strict,
        .dns_range = config->loaded.settings.dns_range,
        .gives_real_addresses = config->loaded.settings.dns_gives_real_addresses,
        .route = &network->upstream,
        .audit = audit,
        .inspection = tls_setup_settings(&network->tls_setup),
        .clients = network->clients,
        .client_count = network->client_count,
        .gateway = network->gateway,
        .sandbox = channel[0],
    };
    const struct proxy_process started = proxy_process_start(settings, features);
    if (network->proxy.pid > 0)
        add_worker(&network->proxy, started);
    else
        network->proxy = started;
    network->tls_helper = (struct tls_helper_process){.features = features,
                                                      .load_roots = load_roots,
                                                      .grants = &config->grants,
                                                      .tls_setup = &network->tls_setup};
    close(channel[0]);
    return channel[1];
}

bool run_network_await(struct run_network *network, struct error *error)
{
    struct proxy_process *worker = &network->proxy;
    do {
        if (!proxy_process_await(worker, NULL, error))
            return false;
        worker = worker->next;
    } while (worker);
    if (network->unlisted == UNLISTED_LEARN)
        error_report(
            "WARNING: with --learn, EVERY public host is allowed unless a deny rule names it");
    return true;
}

void run_network_reap(struct run_network *network)
{
    for (struct proxy_process *worker = &network->proxy; worker; worker = worker->next) {
        if (worker->pid > 0)
            proxy_process_reap(worker, true, NULL);
    }
}

void run_network_free(struct run_network *network)
{
    while (network->proxy.next) {
        struct proxy_process *worker = network->proxy.next;
        network->proxy.next = worker->next;
        free(worker);
    }
    tls_setup_free(&network->tls_setup);
    secret_refresh_free(&network->secret_refresh);
    subprocess_free(&network->approval_command.program);
    ruleset_free(&network->rules);
    upstream_free(&network->upstream);
}
