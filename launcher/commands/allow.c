/* `sbx-net allow`, `deny` and `remove`. */
#include "allowlist/edit.h"
#include "allowlist/lint.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/shared.h"

enum verb { VERB_ALLOW, VERB_DENY, VERB_REMOVE };

static const struct usage USAGES[] = {
    [VERB_ALLOW] = {"allow",
                    "Usage: sbx-net allow [OPTIONS] RULE...\n"
                    "Adds rules to your allowlist. Live runs follow within a second.\n\n"
                    "  sbx-net allow example.org .example.com github.com:22\n"
                    "  sbx-net allow --project db.corp.example:5432 private\n",
                    false, COMMANDS_USAGE_STATUS},
    [VERB_DENY] =
        {"deny",
         "Usage: sbx-net deny [OPTIONS] RULE...\n"
         "Adds deny rules, which win over all others. Live runs close those connections.\n",
         false, COMMANDS_USAGE_STATUS},
    [VERB_REMOVE] = {"remove",
                     "Usage: sbx-net remove [OPTIONS] RULE...\n"
                     "Removes the lines with these rules. Write a deny rule as '!example.org'.\n"
                     "Exits with 1, and changes nothing, if one of them is not there.\n",
                     false, COMMANDS_USAGE_STATUS},
};

/* Returns the next rule, joined with the rule options after it, since people omit the quotes. */
static char *take_rule(const struct strings *words, size_t *next)
{
    char *text = memory_string(words->items[(*next)++]);
    while (*next < words->count && rule_is_option(reader_of(words->items[*next]))) {
        AUTO_FREE char *shorter = text;
        text = memory_format("%s %s", shorter, words->items[(*next)++]);
    }
    return text;
}

static void parse_rules(const struct strings *words, enum verb verb, struct strings *out)
{
    if (words->count == 0)
        options_fail(&USAGES[verb], "name a rule");
    for (size_t next = 0; next < words->count;) {
        AUTO_FREE char *text = take_rule(words, &next);
        AUTO_RULE struct rule rule;
        struct error error;
        if (!rule_parse(reader_of(text), verb == VERB_DENY, &rule, &error))
            options_fail(&USAGES[verb], "'%s': %s", text, error.text);
        if (rule.kind == RULE_BLANK)
            options_fail(&USAGES[verb], "'%s': there is no rule in it", text);
        if (rule.deny && verb == VERB_ALLOW)
            options_fail(&USAGES[verb], "'%s' is a deny rule; use: sbx-net deny", text);
        char canonical[RULE_TEXT_SIZE];
        rule_format(&rule, canonical);
        memory_strings_add(out, canonical);
    }
}

static bool is_outside_only(const struct policy *policy, const struct rule *rule)
{
    if (rule->deny || rule->kind != RULE_NAME)
        return false;
    struct destination destination = {.port = rule->ports[rule->port_count - 1].high};
    if (!host_parse(reader_of(rule->name), &destination.host, NULL))
        return false;
    return decision_for_destination(policy, &destination, NULL).reason == REASON_OUTSIDE_ONLY;
}

/* Lints the added rules, mainly so that one that a deny rule overrides does not look effective. */
static void warn_about_new_rules(const struct list_selection *selection, const struct edit *edit)
{
    AUTO_RULESET struct ruleset rules = {0};
    if (!ruleset_load(&selection->config, &rules, NULL))
        return;
    for (size_t i = 0; i < policy_count(rules.policy); i++) {
        const struct rule *rule = policy_rule(rules.policy, i);
        char canonical[RULE_TEXT_SIZE];
        struct error warning;
        rule_format(rule, canonical);
        if (strcmp(rule->source, edit->source) != 0 ||
            !memory_strings_have(&edit->rules, canonical))
            continue;
        if (lint_rule(rules.policy, rule, &warning))
            error_report("warning: %s", warning.text);
        if (is_outside_only(rules.policy, rule))
            error_report(
                "warning: %s stays refused, as an `only` line leaves it out; see: sbx-net list",
                canonical);
    }
}

static int change_list(enum verb verb, char *const *arguments)
{
    AUTO_LIST_SELECTION struct list_selection selection;
    shared_select_list(&selection, &USAGES[verb], false, arguments);
    AUTO_EDIT struct edit edit = {.source = selection.list.path, .remove = verb == VERB_REMOVE};
    parse_rules(&selection.operands, verb, &edit.rules);

    struct error error;
    if (!allowlist_file_change(&selection.list, ALLOWLIST_FILE_COMMAND_WAIT_MS, edit_apply, &edit,
                               &error)) {
        const int status = shared_fail(&error);
        return edit.rule_not_found ? 1 : status;
    }
    for (size_t i = 0; i < edit.rules.count; i++) {
        const char *rule = edit.rules.items[i];
        if (!memory_strings_have(&edit.changed, rule))
            print_line("%s is already in %s", rule, edit.source);
        else
            print_line(edit.remove ? "Removed %s from %s" : "Added %s to %s", rule, edit.source);
    }
    fflush(stdout);
    if (!edit.remove)
        warn_about_new_rules(&selection, &edit);
    return 0;
}

int commands_allow(char *const *arguments)
{
    return change_list(VERB_ALLOW, arguments);
}

int commands_deny(char *const *arguments)
{
    return change_list(VERB_DENY, arguments);
}

int commands_remove(char *const *arguments)
{
    return change_list(VERB_REMOVE, arguments);
}
