/* `sbx-net list`: the rules that a run would have, and where each comes from. */
#include "allowlist/file.h"
#include "audit/record.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/shared.h"
#include "launcher/config/ruleset.h"
#include "launcher/config/settings.h"
#include "launcher/inside/client.h"
#include "launcher/inside/run_rules.h"
#include "launcher/run/strict_remotes.h"

static const struct usage USAGE = {
    "list",
    "Usage: sbx-net list [OPTIONS]\n"
    "Prints the rules in effect here with their sources, in the form of an allowlist.\n",
    false,
    COMMANDS_USAGE_STATUS,
};

static const struct option_spec PROJECT[] = {
    {"project", NULL, options_flag, 0, .help = "only the rules from this project's allowlist"},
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

/* A declined host has no rule, but a later rule wins over that answer, so it is a comment. */
static void print_answers(json_t *answers, json_t *items)
{
    static const char SOURCE[] = "an answer for this run";
    for (void *item = json_object_iter(answers); item;
         item = json_object_iter_next(answers, item)) {
        const char *text = json_object_iter_key(item);
        const bool allows = json_is_true(json_object_iter_value(item));
        if (items)
            json_array_append_new(items, json_pack("{ss ss ss si}", "text", text, "verdict",
                                                   allows ? "allow" : "declined", "source", SOURCE,
                                                   "line", 0));
        else if (allows)
            print_line("%-39s # %s", text, SOURCE);
        else
            print_line("# declined %-28s # %s", text, SOURCE);
    }
}

/* `answers` is NULL except inside a run. */
static void print_rules(const struct policy *policy, json_t *answers, bool json)
{
    json_t *items = json ? json_array() : NULL;
    print_part(policy, false, items);
    print_answers(answers, items);
    for (size_t i = 0; i < policy_bound_count(policy); i++)
        print_part(policy_bound(policy, i), true, items);
    if (json)
        print_json(items);
}

static int list_own_run(const struct settings *settings, bool project, bool json)
{
    shared_refuse_settings_inside(&USAGE, settings);
    struct error error;
    AUTO_RUN_RULES struct run_rules rules = {0};
    if (!run_rules_fetch(NULL, &rules, &error))
        return shared_fail(&error);
    print_rules(project ? rules.of_project : rules.policy, project ? NULL : rules.answers, json);
    if (rules.unlisted == UNLISTED_LEARN && !project && !json)
        puts("# With --learn, this run also allows every public host that no deny rule names.");
    return 0;
}

int commands_list(char *const *arguments)
{
    AUTO_CONFIG struct config config = {0};
    bool project = false;
    bool json = false;
    const struct option_group groups[] = {{"Output", PROJECT, .target = &project},
                                          {NULL, SHARED_JSON_OPTION, .target = &json},
                                          settings_group("Rules", KEYS_POLICY, &config.settings),
                                          settings_sources_group(&config.settings),
                                          {0}};
    AUTO_STRINGS struct strings operands = options_parse(&USAGE, groups, arguments);
    if (operands.count > 0)
        options_fail(&USAGE, "to ask about one host, use: sbx-net explain");
    if (inside_is_here())
        return list_own_run(&config.settings, project, json);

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
    print_rules(project ? own : rules.policy, NULL, json);
    return 0;
}
