#include "launcher/config/ruleset.h"

#include "allowlist/file.h"
#include "launcher/config/strict_rules.h"

static bool add_deny_rules(struct policy *policy, const struct ruleset_file *file,
                           struct error *error)
{
    AUTO_POLICY struct policy *whole = policy_new();
    if (!file_add_text(whole, buffer_bytes(&file->text), file->list.path, error))
        return false;
    for (size_t i = 0; i < policy_count(whole); i++) {
        if (!policy_rule(whole, i)->deny)
            continue;
        struct rule copy = rule_copy(policy_rule(whole, i));
        if (!policy_add(policy, &copy, copy.source, copy.line, error))
            return false;
    }
    return true;
}

static bool add_line(struct policy *policy, const struct setting *line, struct error *error)
{
    struct rule rule;
    if (!rule_parse(reader_of(line->value), line->id == KEY_DENY, &rule, error))
        return settings_refuse(line, error, error);
    if (!policy_add(policy, &rule, line->source, line->line, error))
        return settings_refuse(line, error, error);
    return true;
}

static bool add_lines(struct policy *policy, const struct settings *settings, enum key_id key,
                      struct error *error)
{
    SETTINGS_EACH(line, settings, key) {
        if (!add_line(policy, line, error))
            return false;
    }
    return true;
}

/* Each layer has a bound of its own, so that the user's `only` cannot widen an administrator's. */
static bool add_bounds(struct policy *policy, const struct settings *settings, struct error *error)
{
    struct policy *bound = NULL;
    enum layer layer = LAYER_DEFAULT;
    SETTINGS_EACH(line, settings, KEY_ONLY) {
        if (!bound || line->layer != layer)
            bound = policy_add_bound(policy);
        layer = line->layer;
        if (!add_line(bound, line, error))
            return false;
    }
    return true;
}

static bool add_missing(struct policy *policy, const struct rule *rule, struct error *error)
{
    if (policy_contains(policy, rule))
        return true;
    struct rule copy = rule_copy(rule);
    return policy_add(policy, &copy, rule->source, rule->line, error);
}

static bool add_retained(struct policy *policy, const struct policy *retained, struct error *error)
{
    for (size_t i = 0; retained && i < policy_count(retained); i++) {
        if (!add_missing(policy, policy_rule(retained, i), error))
            return false;
    }
    return true;
}

static bool add_file_rules(struct policy *policy, const struct ruleset *rules, size_t index,
                           struct error *error)
{
    const struct ruleset_file *file = &rules->files[index];
    if (index >= RULESET_FIRST_OUTER)
        return add_deny_rules(policy, file, error);
    return file_add_text(policy, buffer_bytes(&file->text), file->list.path, error);
}

/* The source is written like a preset's, so that a later rule for the whole host lifts the limit.
 */
static bool add_answers(struct policy *policy, const struct strings *answers, struct error *error)
{
    for (unsigned i = 0; i < answers->count; i++) {
        if (!file_add_line(policy, reader_of(answers->items[i]), "@answer", i + 1, error))
            return false;
    }
    return true;
}

static bool add_all(struct policy *policy, const struct ruleset *rules, struct error *error)
{
    for (size_t i = 0; i < rules->file_count; i++) {
        if (!add_file_rules(policy, rules, i, error))
            return false;
        if (!add_retained(policy, rules->files[i].retained, error))
            return false;
    }
    if (!add_lines(policy, rules->settings, KEY_ALLOW, error))
        return false;
    if (!add_answers(policy, &rules->answers, error))
        return false;
    return add_lines(policy, rules->settings, KEY_DENY, error);
}

/* Replaces rules->policy. A failure leaves the old policy in place. */
static bool build(struct ruleset *rules, struct error *error)
{
    struct policy *policy = policy_new();
    if (!add_all(policy, rules, error)) {
        policy_free(policy);
        return false;
    }
    if (rules->settings->strict) {
        AUTO_POLICY struct policy *plain = policy;
        policy = strict_rules_apply(plain, rules->settings, error);
    }
    if (!policy)
        return false;
    if (!add_bounds(policy, rules->settings, error)) {
        policy_free(policy);
        return false;
    }
    policy_free(rules->policy);
    rules->policy = policy;
    return true;
}

static void add_file(struct ruleset *rules, struct allowlist_file list)
{
    MEMORY_APPEND(rules->files, rules->file_count, (struct ruleset_file){.list = list});
}

bool ruleset_load(const struct config *config, struct ruleset *out, struct error *error)
{
    const struct project *project = &config->project;
    *out = (struct ruleset){.settings = &config->settings};
    add_file(out, allowlist_file_of_user(&config->settings, &config->xdg));
    add_file(out, allowlist_file_of_project(project, &config->xdg));
    for (size_t i = 0; i < project->outer_lists.count; i++)
        add_file(out,
                 (struct allowlist_file){.path = memory_string(project->outer_lists.items[i])});

    for (struct ruleset_file *file = out->files; file < out->files + out->file_count; file++) {
        stat(file->list.path, &file->status_at_read);
        file->status_at_poll = file->status_at_read;
        if (!allowlist_file_read(&file->list, &file->text, error))
            return false;
    }
    return build(out, error);
}

static bool swap_text(struct ruleset *rules, struct ruleset_file *file, struct buffer *text,
                      struct error *error)
{
    struct buffer old = file->text;
    file->text = *text;
    if (!build(rules, error)) {
        file->text = old;
        return false;
    }
    *text = (struct buffer){0};
    buffer_free(&old);
    return true;
}

bool ruleset_replace(struct ruleset *rules, struct ruleset_file *file, struct buffer *text,
                     struct error *error)
{
    struct policy *retained = file->retained;
    file->retained = NULL;
    if (!swap_text(rules, file, text, error)) {
        file->retained = retained;
        return false;
    }
    policy_free(retained);
    return true;
}

enum retention { RETAIN_DENIALS, RETAIN_RESTRICTIONS };

/* Adds the restrictions in `text` to file->retained. Returns whether any is not in force yet. */
static bool retain(const struct ruleset *rules, struct ruleset_file *file, struct reader text,
                   enum retention retention)
{
    AUTO_POLICY struct policy *valid = policy_new();
    for (unsigned number = 1; text.length > 0; number++)
        file_add_line(valid, file_next_line(&text), file->list.path, number, NULL);
    if (!file->retained)
        file->retained = policy_new();
    bool has_new_rule = false;
    for (size_t i = 0; i < policy_count(valid); i++) {
        const struct rule *rule = policy_rule(valid, i);
        if (!rule->deny && !(retention == RETAIN_RESTRICTIONS && rule_restricts(rule)))
            continue;
        has_new_rule |= !policy_contains(rules->policy, rule);
        add_missing(file->retained, rule, NULL);
    }
    return has_new_rule;
}

bool ruleset_replace_keeping_restrictions(struct ruleset *rules, struct ruleset_file *file,
                                          struct buffer *text)
{
    const bool is_outer = file >= rules->files + RULESET_FIRST_OUTER;
    retain(rules, file, buffer_bytes(&file->text), is_outer ? RETAIN_DENIALS : RETAIN_RESTRICTIONS);
    return swap_text(rules, file, text, NULL);
}

bool ruleset_add_denials(struct ruleset *rules, struct ruleset_file *file, struct reader text)
{
    if (!retain(rules, file, text, RETAIN_DENIALS))
        return false;
    return build(rules, NULL);
}

bool ruleset_add_answer(struct ruleset *rules, const char *rule, struct error *error)
{
    struct strings *answers = &rules->answers;
    memory_strings_add(answers, rule);
    if (build(rules, error))
        return true;
    answers->count--;
    free(answers->items[answers->count]);
    answers->items[answers->count] = NULL;
    return false;
}

static void format_rules(const struct policy *policy, struct buffer *lines)
{
    for (size_t i = 0; i < policy_count(policy); i++) {
        char text[RULE_TEXT_SIZE];
        rule_format(policy_rule(policy, i), text);
        buffer_add(lines, text, strlen(text));
        buffer_add(lines, "\n", 1);
    }
}

void ruleset_hash(const struct policy *policy, char out[RULESET_HASH_SIZE])
{
    AUTO_BUFFER struct buffer lines = {0};
    format_rules(policy, &lines);
    for (size_t i = 0; i < policy_bound_count(policy); i++) {
        buffer_format(&lines, "only:\n");
        format_rules(policy_bound(policy, i), &lines);
    }
    sha256_hex(buffer_bytes(&lines), stpcpy(out, "sha256:"));
}

void ruleset_free(struct ruleset *rules)
{
    for (size_t i = 0; i < rules->file_count; i++) {
        allowlist_file_free(&rules->files[i].list);
        buffer_free(&rules->files[i].text);
        policy_free(rules->files[i].retained);
    }
    free(rules->files);
    memory_strings_free(&rules->answers);
    policy_free(rules->policy);
    *rules = (struct ruleset){0};
}
