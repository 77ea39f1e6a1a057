/* `sbx-net proxy`: the proxy, with its log, live rules and approvals, but with no sandbox. */
#include "common/clock.h"
#include "common/text.h"
#include "launcher/commands/commands.h"
#include "launcher/config/settings.h"
#include "launcher/confine/landlock.h"
#include "launcher/run/gateway.h"

static const struct usage USAGE = {
    "proxy",
    "Usage: sbx-net proxy --listen ADDRESS:PORT [OPTIONS]\n"
    "Runs the filtering proxy alone, with HTTP and SOCKS5 on one port, until it gets SIGTERM.\n\n"
    "  sbx-net proxy --listen 127.0.0.1:3128\n"
    "  sbx-net proxy --listen 0.0.0.0:3128 --client 10.1.0.0/16\n"
    "  sbx-net proxy --listen 127.0.0.1:3128 --workers 4 --metrics 127.0.0.1:9090\n",
    false,
    COMMANDS_USAGE_STATUS,
};

struct proxy_options {
    struct gateway gateway;
    struct address_range *clients;
    size_t client_count;
};

static bool parse_listen(const char *value, void *field, struct error *error)
{
    struct destination *listen = field;
    const bool valid = host_parse_destination(reader_of(value), 0, listen);
    if (valid && host_is_localhost(&listen->host))
        listen->host = host_from_address(&ADDRESS_LOOPBACKS[ADDRESS_V4]);
    if (valid && listen->host.is_address)
        return true;
    return error_set(error, "write an address and a port, such as 127.0.0.1:3128 or [::1]:3128");
}

static bool parse_client(const char *value, void *field, struct error *error)
{
    struct proxy_options *options = field;
    struct address_range range;
    if (!address_range_parse(reader_of(value), &range, error))
        return false;
    MEMORY_APPEND(options->clients, options->client_count, range);
    return true;
}

static bool parse_balancer(const char *value, void *field, struct error *error)
{
    struct gateway *gateway = field;
    struct address_range range;
    if (!address_range_parse(reader_of(value), &range, error))
        return false;
    MEMORY_APPEND(gateway->balancers, gateway->balancer_count, range);
    return true;
}

static bool parse_workers(const char *value, void *field, struct error *error)
{
    uint64_t count;
    const bool is_number = text_to_number(value, strlen(value), GATEWAY_MAX_WORKERS, &count);
    if (!is_number || count == 0)
        return error_set(error, "it must be a number from 1 to %d", GATEWAY_MAX_WORKERS);
    *(int *)field = (int)count;
    return true;
}

#define FIELD(name) offsetof(struct proxy_options, gateway.name)

static const struct option_spec OPTIONS[] = {
    {"listen", "ADDRESS:PORT", parse_listen, FIELD(listen), .help = "where to listen"},
    {"client", "CIDR", parse_client, 0, .help = "who may connect, beside this machine's loopback"},
    {"proxy-protocol", "CIDR", parse_balancer, offsetof(struct proxy_options, gateway),
     .help = "load balancers, which name each client by PROXY v2"},
    {"workers", "N", parse_workers, FIELD(worker_count),
     .help = "serve with this many processes (default 1)"},
    {"metrics", "ADDRESS:PORT", parse_listen, FIELD(metrics),
     .help = "serve /metrics for Prometheus, and /health"},
    {"ca", "FILE", options_text, FIELD(ca_file),
     .help = "inspect TLS with this CA certificate, which the clients trust"},
    {"ca-key", "FILE", options_text, FIELD(ca_key_file), .help = "the private key of that CA"},
    {0},
};

static bool is_loopback(const struct address *address)
{
    return address->family == ADDRESS_V4 ? address->bytes[0] == 127
                                         : address_equal(address, &ADDRESS_LOOPBACKS[ADDRESS_V6]);
}

static bool prepare(struct run *run, struct gateway *gateway, struct error *error)
{
    struct sandbox_features *available = &run->sandbox.available;
    available->seccomp = true;
    if (!config_load(&run->config.loaded, CONFIG_WITH_PROJECT, NULL, error))
        return false;
    if (!grants_resolve_none(&run->config.loaded, &run->config.grants, error))
        return false;
    if (!landlock_find_abi(0, &available->landlock_abi, error))
        return false;
    if (!run_network_prepare(&run->network, &run->config, error))
        return false;
    if (!gateway_load_ca(gateway, run, error))
        return false;
    if (!run_log_open(&run->log, &run->config, error))
        return false;
    const struct rule *inspected = policy_first_inspecting(run->network.rules.policy);
    if (inspected && !gateway->ca_file)
        error_report(
            "%s:%u: TLS to inspected hosts is refused; to inspect it, give --ca and --ca-key",
            inspected->source, inspected->line);
    return true;
}

static bool start(struct run *run, struct proxy_options *options, struct supervisor_args *args,
                  struct error *error)
{
    run->network.clients = options->clients;
    run->network.client_count = options->client_count;
    if (!gateway_start_workers(&options->gateway, run, error))
        return false;
    return control_server_listen(&args->control_server, &run->config.loaded.xdg, run->log.audit.run,
                                 error);
}

static bool serve(struct run *run, struct proxy_options *options, struct error *error)
{
    char address[DESTINATION_TEXT_SIZE];
    host_format_destination(&options->gateway.listen, address);
    memory_strings_add(&run->config.command, "proxy");
    memory_strings_add(&run->config.command, address);
    if (!prepare(run, &options->gateway, error))
        return false;
    struct supervisor_args args = run_begin_supervising(run);
    if (!start(run, options, &args, error))
        return false;
    ruleset_hash(run->network.rules.policy, run->network.policy_hash);
    if (!run_log_start(run, (struct audit_start){.listen = address}, error))
        return false;
    if (!run->config.loaded.settings.quiet)
        error_report("listening on %s. Log: %s", address, run->log.file.text);
    if (run->network.unlisted == UNLISTED_ASK)
        args.terminal = terminal_open_for_questions(&args.pty_master);
    args.facts = run_describe(run);
    supervisor_run(&args, &run->result);
    return true;
}

int commands_proxy(char *const *arguments)
{
    struct run run = {.log.started_ms = clock_ms()};
    struct settings *settings = &run.config.loaded.settings;
    struct proxy_options options = {.gateway.worker_count = 1};
    struct option_group upstream_ca = settings_group(NULL, KEYS_SECRETS, settings);
    upstream_ca.specs = &KEYS[KEY_UPSTREAM_CA];
    upstream_ca.count = 1;
    const struct option_group groups[] = {
        {"Options", OPTIONS, .target = &options},
        upstream_ca,
        settings_group(NULL, KEYS_UPSTREAM, settings),
        settings_group(NULL, KEYS_LOG, settings),
        settings_group("Rules", KEYS_POLICY, settings),
        settings_group("Approving new hosts", KEYS_APPROVAL, settings),
        settings_sources_group(settings),
        {0}};
    AUTO_STRINGS struct strings operands = options_parse(&USAGE, groups, arguments);
    if (operands.count > 0 || options.gateway.listen.port == 0)
        options_fail(&USAGE, "say where to listen, as in --listen 127.0.0.1:3128");
    if (!is_loopback(&options.gateway.listen.host.address) && options.client_count == 0)
        options_fail(&USAGE,
                     "to listen beyond the loopback, say who may connect with --client CIDR");
    if (options.gateway.balancer_count > 0 && options.client_count == 0)
        options_fail(&USAGE, "say who may connect through the load balancer with --client CIDR");
    if (!options.gateway.ca_file != !options.gateway.ca_key_file)
        options_fail(&USAGE, "give both --ca and --ca-key; they may name the same file");
    if (options.gateway.metrics.port == options.gateway.listen.port)
        options_fail(&USAGE, "--metrics needs another port than --listen");

    struct error error = {""};
    int status = COMMANDS_USAGE_STATUS;
    if (serve(&run, &options, &error)) {
        status = run.result.failed ? ERROR_EXIT_STATUS : 0;
        run_summarise(&run);
        run_finish(&run, status);
    } else {
        run_abandon(&run, &error);
    }
    run_free(&run);
    operator_ca_free(&options.gateway.authority);
    free(options.gateway.balancers);
    free(options.clients);
    return status;
}
