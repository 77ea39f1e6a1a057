/* `sbx-net publish` and `host-port`: add a forwarded port to a live run. */
#include "audit/scan.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/shared.h"
#include "launcher/config/values.h"
#include "launcher/control/client.h"

static const struct usage PUBLISH = {
    "publish",
    "Usage: sbx-net publish [OPTIONS] [HOST_PORT:]PORT\n"
    "Makes a port inside a live run appear on the host's loopback, as a browser login needs.\n"
    "A port may be a range, such as 3000-3005.\n",
    false,
    COMMANDS_USAGE_STATUS,
};

static const struct usage HOST_PORT = {
    "host-port",
    "Usage: sbx-net host-port [OPTIONS] [PORT:]HOST_PORT\n"
    "Makes a port of the host's loopback appear inside a live run.\n"
    "A port may be a range, such as 3000-3005.\n",
    false,
    COMMANDS_USAGE_STATUS,
};

static const struct option_spec OPTIONS[] = {
    {"run", "RUN", options_text, 0,
     .help = "which run (default: the one in this folder, or the only one)"},
    {0},
};

/* A run takes one port in each request, as it may have to wait for sockets before each. */
static bool request_each(const struct xdg_dirs *xdg, const char *run, const char *kind,
                         struct port_pairs pairs, struct error *error)
{
    for (int i = 0; i < pairs.count; i++) {
        AUTO_FREE char *pair = memory_format("%d:%d", pairs.first + i, pairs.second + i);
        if (control_client_request(xdg, run, json_pack("{ss}", kind, pair), error))
            continue;
        if (i > 0)
            error_report("only the ports before %d were added", pairs.first + i);
        return false;
    }
    return true;
}

/* Returns the name of the run that accepted the request, to be freed, or NULL. */
static char *request_forward(const char *name_part, const char *kind, struct port_pairs pairs,
                             struct error *error)
{
    AUTO_XDG struct xdg_dirs xdg = {0};
    if (!xdg_find(&xdg, error))
        return NULL;
    json_t *state = control_client_choose_run(&xdg, name_part, "with --run", error);
    if (!state)
        return NULL;
    AUTO_FREE char *run = memory_string(scan_text(state, "run"));
    json_decref(state);
    if (!request_each(&xdg, run, kind, pairs, error))
        return NULL;
    return memory_string(run);
}

static int add_forward(const struct usage *usage, char *const *arguments)
{
    const char *name_part = NULL;
    const struct option_group groups[] = {{"Options", OPTIONS, .target = &name_part}, {0}};
    AUTO_STRINGS struct strings operands = options_parse(usage, groups, arguments);
    if (operands.count != 1)
        options_fail(usage, "name one port, or one range");
    struct error error;
    struct port_pairs pairs;
    if (!values_split_ports(operands.items[0], &pairs, &error))
        options_fail(usage, "%s", error.text);

    AUTO_FREE char *run = request_forward(name_part, usage->command, pairs, &error);
    if (!run) {
        error_report("%s", error.text);
        return 1;
    }
    print_line("Added --%s %s to run %s", usage->command, operands.items[0], run);
    return 0;
}

int commands_publish(char *const *arguments)
{
    return add_forward(&PUBLISH, arguments);
}

int commands_host_port(char *const *arguments)
{
    return add_forward(&HOST_PORT, arguments);
}
