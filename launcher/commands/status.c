/* `sbx-net status`: the settings that a run here would have, and the live runs. */
#include "audit/scan.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/shared.h"
#include "launcher/config/load.h"
#include "launcher/config/settings.h"
#include "launcher/control/client.h"
#include "launcher/inside/client.h"
#include "launcher/run/status_report.h"
#include "launcher/run/strict_remotes.h"
#include "launcher/util/print.h"

static const struct usage USAGE = {
    "status",
    "Usage: sbx-net status [OPTIONS]\n"
    "Shows the settings of a run with these options and where each comes from, and your live "
    "runs.\n",
    false,
    COMMANDS_USAGE_STATUS,
};

static void print_run(const json_t *state)
{
    const bool stopped = json_object_get(state, "stopped");
    print_line("%s  pid %" PRIu64 "%s", scan_text(state, "run"), scan_number(state, "pid"),
               stopped ? "  stopped" : "");
    if (stopped)
        return;
    AUTO_FREE char *command = print_format_command(state);
    const size_t questions = json_array_size(json_object_get(state, "questions"));
    print_line("  command    %s", command);
    print_line("  workspace  %s", scan_text(state, "workspace"));
    print_line("  new hosts  %s", scan_text(state, "approval"));
    print_line("  log        %s", scan_text(state, "log"));
    const json_t *ports = json_object_get(state, "ports");
    for (size_t i = 0; i < json_array_size(ports); i++) {
        const json_t *port = json_array_get(ports, i);
        print_line("  %-10s %" PRIu64 " on the host, %" PRIu64 " inside", scan_text(port, "via"),
                   scan_number(port, "port"), scan_number(port, "inner_port"));
    }
    if (questions > 0)
        print_line("  prompts    %zu; answer with: sbx-net approve", questions);
}

static void print_text(const json_t *status, bool is_inside)
{
    const json_t *settings = json_object_get(status, "settings");
    for (size_t i = 0; i < json_array_size(settings); i++) {
        const json_t *item = json_array_get(settings, i);
        const char *value = scan_text(item, json_object_get(item, "pattern") ? "pattern" : "value");
        print_line("%-17s %-48s %s", scan_text(item, "key"), *value ? value : "-",
                   scan_text(item, "source"));
    }
    const json_t *strict_rules = json_object_get(status, "strict_rules");
    if (json_array_size(strict_rules) > 0)
        puts("\nRules that strict sets:");
    for (size_t i = 0; i < json_array_size(strict_rules); i++)
        print_line("  %s", json_string_value(json_array_get(strict_rules, i)));
    if (json_is_true(json_object_get(status, "refuses_foreign_keys")))
        puts("\nHosts that have a secret or the agent's login take no other credential.");
    const json_t *dropped = json_object_get(status, "dropped_variables");
    fputs("\nDropped variables:", stdout);
    for (size_t i = 0; i < json_array_size(dropped); i++) {
        putchar(' ');
        print_padded(json_string_value(json_array_get(dropped, i)), 0, COLOUR_NONE);
    }
    const json_t *runs = json_object_get(status, "runs");
    if (is_inside)
        puts("\n\nThis run:");
    else
        puts(json_array_size(runs) ? "\n\nLive runs:" : "\n\nNo live runs.");
    for (size_t i = 0; i < json_array_size(runs); i++)
        print_run(json_array_get(runs, i));
}

static void parse(struct settings *settings, bool *json, char *const *arguments)
{
    const struct option_group groups[] = {
        {"Output", SHARED_JSON_OPTION, .target = json}, SETTINGS_ALL_GROUPS(settings), {0}};
    AUTO_STRINGS struct strings operands = options_parse(&USAGE, groups, arguments);
    if (operands.count > 0)
        options_fail(&USAGE, "for an agent's settings, use --profile NAME");
}

static bool parse_and_load(struct config *config, enum config_scope scope, bool *json,
                           char *const *arguments, struct error *error)
{
    parse(&config->settings, json, arguments);
    if (!config_load(config, scope, NULL, error))
        return false;
    return strict_remotes_add_rules(config, error);
}

static json_t *find_status(bool *json, char *const *arguments, struct error *error)
{
    AUTO_CONFIG struct config config = {0};
    if (!parse_and_load(&config, CONFIG_WITH_PROJECT, json, arguments, error)) {
        const struct error first = *error;
        config_free(&config);
        if (!parse_and_load(&config, CONFIG_PERSONAL, json, arguments, error))
            return NULL;
        error_report("no run can start here: %s", first.text);
    }
    json_t *runs = control_client_list_runs(&config.xdg, error);
    if (!runs)
        return NULL;
    AUTO_RULESET struct ruleset rules = {0};
    const bool has_rules = config.settings.strict && ruleset_load(&config, &rules, NULL);
    return status_report(&config.settings, has_rules ? rules.policy : NULL, runs);
}

static json_t *ask_own_run(bool *json, char *const *arguments, struct error *error)
{
    AUTO_SETTINGS struct settings settings = {0};
    parse(&settings, json, arguments);
    shared_refuse_settings_inside(&USAGE, &settings);
    return inside_ask_json(INSIDE_STATUS, "", error);
}

int commands_status(char *const *arguments)
{
    bool json = false;
    struct error error;
    const bool is_inside = inside_is_here();
    json_auto_t *status =
        is_inside ? ask_own_run(&json, arguments, &error) : find_status(&json, arguments, &error);
    if (!status)
        return shared_fail(&error);
    if (json)
        print_json(json_incref(status));
    else
        print_text(status, is_inside);
    return 0;
}
