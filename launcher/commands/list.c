/* `sbx-net list`: the rules that a run would have, and where each comes from. */
#include "allowlist/file.h"
#include "audit/record.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/shared.h"
#include "launcher/config/ruleset.h"
#include "launcher/config/settings.h"
#include "launcher/run/strict_remotes.h"

static const struct usage USAGE = {
    "list",
    "Usage: sbx-net list [OPTIONS]\n"
    "Prints the rules in force here with their sources, in the form of an allowlist.\n",
    false,
    COMMANDS_USAGE_STATUS,
};

static const struct option_spec PROJECT[] = {
    {"project", NULL, options_flag, 0, .help = "only those from this project's list"},
    {0},
};

/* A rule of a bound is a comment, so that the output stays an allowlist. `items` is for JSON. */
static void print_part(const struct policy *policy, bool is_bound, json_t *items)
{
    for (size_t i = 0; i < policy_count(policy); i++) {
        const struct rule *rule = policy_rule(policy, i);
        const char *verdict = rule->deny ? "deny" : "allow";
        char text[RULE_TEXT_SIZE];
        rule_format(rule, text);
        if (items)
            json_array_append_new(items,
                                  json_pack("{ss ss so si}", "text", text, "verdict",
                                            is_bound ? "only" : verdict, "source",
                                            record_string(rule->source), "line", rule->line));
        else if (is_bound)
            print_line("# only %-32s # %s:%u", text, rule->source, rule->line);
        else
            print_line("%-39s # %s:%u", text, rule->source, rule->line);
    }
}

static void print_rules(const struct policy *policy, bool json)
{
    json_t *items = json ? json_array() : NULL;
    print_part(policy, false, items);
    for (size_t i = 0; i < policy_bound_count(policy); i++)
        print_part(policy_bound(policy, i), true, items);
    if (json)
        print_json(items);
}

int commands_list(char *const *arguments)
{
    AUTO_CONFIG struct config config = {0};
    bool project = false;
    bool json = false;
    const struct option_group groups[] = {settings_group("Rules", KEYS_POLICY, &config.settings),
                                          settings_group(NULL, KEYS_SOURCES, &config.settings),
                                          {"Output", PROJECT, .target = &project},
                                          {NULL, SHARED_JSON_OPTION, .target = &json},
                                          {0}};
    AUTO_STRINGS struct strings operands = options_parse(&USAGE, groups, arguments);
    if (operands.count > 0)
        options_fail(&USAGE, "to ask about one host, use: sbx-net explain");

    struct error error;
    AUTO_RULESET struct ruleset rules = {0};
    if (!config_load(&config, CONFIG_WITH_PROJECT, NULL, &error))
        return shared_fail(&error);
    if (!strict_remotes_add_rules(&config, &error))
        return shared_fail(&error);
    if (!ruleset_load(&config, &rules, &error))
        return shared_fail(&error);
    const struct ruleset_file *file = &rules.files[RULESET_PROJECT];
    AUTO_POLICY struct policy *own = policy_new();
    file_add_text(own, buffer_bytes(&file->text), file->list.path, NULL);
    print_rules(project ? own : rules.policy, json);
    return 0;
}
