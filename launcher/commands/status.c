/* `sbx-net status`: the settings that a run here would have, and the live runs. */
#include "audit/record.h"
#include "audit/scan.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/shared.h"
#include "launcher/config/load.h"
#include "launcher/config/settings.h"
#include "launcher/control/client.h"
#include "launcher/run/git_identity.h"
#include "launcher/run/sandbox.h"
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
        print_line("  questions  %zu; answer with: sbx-net approve", questions);
}

/* `line` is NULL for a key that is not set. */
static void add_setting(json_t *items, const struct option_spec *key, const struct setting *line)
{
    AUTO_FREE char *value = line ? settings_shown_value(line) : NULL;
    AUTO_FREE char *origin = line ? settings_origin(line) : memory_string("default");
    AUTO_FREE char *pattern = NULL;
    if (line && line->pattern)
        pattern = memory_format("%s%s", line->is_negation ? "!" : "", line->pattern);
    json_array_append_new(items, json_pack("{ss so? so so*}", "key", key->name, "value",
                                           value ? record_string(value) : NULL, "source",
                                           record_string(origin), "pattern",
                                           pattern ? record_string(pattern) : NULL));
}

static json_t *list_settings(const struct settings *settings)
{
    json_t *items = json_array();
    for (enum key_id id = 0; id < KEY_COUNT; id++) {
        const struct option_spec *key = &KEYS[id];
        if (!(key->traits & TRAIT_LIST)) {
            add_setting(items, key, settings_last(settings, id));
            continue;
        }
        if (!settings_next(settings, id, NULL))
            add_setting(items, key, NULL);
        SETTINGS_EACH(line, settings, id)
            add_setting(items, key, line);
    }
    return items;
}

/* Returns the sorted names of the environment variables that the command would not get. */
static json_t *list_dropped(const struct settings *settings)
{
    struct run_sandbox sandbox = {0};
    run_sandbox_assume(&sandbox, settings);
    const struct environment_spec spec = run_sandbox_environment(&sandbox, settings);
    AUTO_STRINGS struct strings inside = environment_build(environ, &spec);
    for (const char *const *name = GIT_IDENTITY_VARIABLES; *name; name++)
        environment_set(&inside, *name, "");
    AUTO_STRINGS struct strings names = {0};
    for (char *const *variable = environ; *variable; variable++) {
        AUTO_FREE char *name = memory_checked(strndup(*variable, strcspn(*variable, "=")));
        if (!environment_find(&inside, name) &&
            !(settings->ssh_agent && strcmp(name, "SSH_AUTH_SOCK") == 0))
            memory_strings_add(&names, name);
    }
    memory_strings_sort(&names);
    json_t *items = json_array();
    for (size_t i = 0; i < names.count; i++)
        json_array_append_new(items, record_string(names.items[i]));
    return items;
}

/* Lists the rules that `strict` has added or made read-only. */
static json_t *list_strict_rules(const struct config *config)
{
    json_t *items = json_array();
    AUTO_RULESET struct ruleset rules = {0};
    if (!config->settings.strict || !ruleset_load(config, &rules, NULL))
        return items;
    for (size_t i = 0; i < policy_count(rules.policy); i++) {
        const struct rule *rule = policy_rule(rules.policy, i);
        char text[RULE_TEXT_SIZE];
        rule_format(rule, text);
        if (!rule->deny && rule_is_from_preset(rule))
            json_array_append_new(items, record_string(text));
    }
    return items;
}

static void print_text(const json_t *status)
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
    puts(json_array_size(runs) ? "\n\nLive runs:" : "\n\nNo live runs.");
    for (size_t i = 0; i < json_array_size(runs); i++)
        print_run(json_array_get(runs, i));
}

static bool parse_and_load(struct config *config, enum config_scope scope, bool *json,
                           char *const *arguments, struct error *error)
{
    const struct option_group groups[] = {{"Output", SHARED_JSON_OPTION, .target = json},
                                          SETTINGS_ALL_GROUPS(&config->settings),
                                          {0}};
    AUTO_STRINGS struct strings operands = options_parse(&USAGE, groups, arguments);
    if (operands.count > 0)
        options_fail(&USAGE, "for an agent's settings, use --profile NAME");
    if (!config_load(config, scope, NULL, error))
        return false;
    return strict_remotes_add_rules(config, error);
}

int commands_status(char *const *arguments)
{
    bool json = false;
    struct error error;
    AUTO_CONFIG struct config config = {0};
    if (!parse_and_load(&config, CONFIG_WITH_PROJECT, &json, arguments, &error)) {
        const struct error first = error;
        config_free(&config);
        if (!parse_and_load(&config, CONFIG_PERSONAL, &json, arguments, &error))
            return shared_fail(&error);
        error_report("no run can start here: %s", first.text);
    }
    json_t *runs = control_client_list_runs(&config.xdg, &error);
    if (!runs)
        return shared_fail(&error);
    json_t *status =
        json_pack("{so so sb so so}", "settings", list_settings(&config.settings), "strict_rules",
                  list_strict_rules(&config), "refuses_foreign_keys", config.settings.strict,
                  "dropped_variables", list_dropped(&config.settings), "runs", runs);
    if (json)
        print_json(json_incref(status));
    else
        print_text(status);
    json_decref(status);
    return 0;
}
