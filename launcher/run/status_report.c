#include "launcher/run/status_report.h"

#include "audit/record.h"
#include "launcher/run/git_identity.h"
#include "launcher/run/sandbox.h"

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
static json_t *list_strict_rules(const struct policy *policy)
{
    json_t *items = json_array();
    for (size_t i = 0; policy && i < policy_count(policy); i++) {
        const struct rule *rule = policy_rule(policy, i);
        char text[RULE_TEXT_SIZE];
        rule_format(rule, text);
        if (!rule->deny && rule_is_from_preset(rule))
            json_array_append_new(items, record_string(text));
    }
    return items;
}

json_t *status_report(const struct settings *settings, const struct policy *policy, json_t *runs)
{
    return json_pack("{so so sb so so}", "settings", list_settings(settings), "strict_rules",
                     list_strict_rules(settings->strict ? policy : NULL), "refuses_foreign_keys",
                     settings->strict, "dropped_variables", list_dropped(settings), "runs", runs);
}
