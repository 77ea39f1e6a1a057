#include "launcher/settings/rules.h"

#include "allowlist/file.h"

static bool add_deny_rules(struct policy *policy, const struct rule_file *file, struct error *error)
{
    AUTO_POLICY struct policy *whole = policy_new();
    bool valid = file_add_text(whole, buffer_bytes(&file->text), file->list.path, error);
    for (size_t i = 0; valid && i < policy_count(whole); i++) {
        if (!policy_rule(whole, i)->deny)
            continue;
        struct rule copy = rule_copy(policy_rule(whole, i));
        valid = policy_add(policy, &copy, copy.source, copy.line, error);
    }
    return valid;
}

static bool add_lines(struct policy *policy, const struct settings *settings, bool deny,
                      struct error *error)
{
    SETTINGS_EACH(line, settings, deny ? "deny" : "allow") {
        struct rule rule;
        if (!rule_parse(reader_of(line->value), deny, &rule, error) ||
            !policy_add(policy, &rule, line->source, line->line, error))
            return settings_refuse(line, error, error);
    }
    return true;
}

static bool add_all(struct policy *policy, const struct rules *rules, struct error *error)
{
    for (size_t i = 0; i < rules->file_count; i++) {
        const struct rule_file *file = &rules->files[i];
        if (i < RULES_FIRST_OUTER
                ? !file_add_text(policy, buffer_bytes(&file->text), file->list.path, error)
                : !add_deny_rules(policy, file, error))
            return false;
    }
    return add_lines(policy, rules->settings, false, error) &&
           add_lines(policy, rules->settings, true, error);
}

static bool build(struct rules *rules, struct error *error)
{
    struct policy *policy = policy_new();
    const bool built = add_all(policy, rules, error);
    policy_free(built ? rules->policy : policy);
    if (built)
        rules->policy = policy;
    return built;
}

static void add_file(struct rules *rules, struct list list)
{
    MEMORY_APPEND(rules->files, rules->file_count, (struct rule_file){.list = list});
}

bool rules_load(const struct layers *layers, struct rules *out, struct error *error)
{
    const struct project *project = &layers->project;
    *out = (struct rules){.settings = &layers->settings};
    add_file(out, lists_of_user(&layers->settings, &layers->places));
    add_file(out, lists_of_project(project, &layers->places));
    for (size_t i = 0; i < project->outer_lists.count; i++)
        add_file(out, (struct list){.path = memory_string(project->outer_lists.items[i])});

    for (struct rule_file *file = out->files; file < out->files + out->file_count; file++) {
        stat(file->list.path, &file->read);
        file->seen = file->read;
        if (!lists_read(&file->list, &file->text, error))
            return false;
    }
    return build(out, error);
}

bool rules_reread(struct rules *rules, struct rule_file *file, struct error *error)
{
    struct buffer kept = file->text;
    file->text = (struct buffer){0};
    if (file_read(file->list.path, &file->text, error) && build(rules, error)) {
        buffer_free(&kept);
        return true;
    }
    buffer_free(&file->text);
    file->text = kept;
    return false;
}

void rules_hash(const struct policy *policy, char out[RULES_HASH_SIZE])
{
    AUTO_BUFFER struct buffer lines = {0};
    for (size_t i = 0; i < policy_count(policy); i++) {
        char text[RULE_TEXT_SIZE];
        rule_format(policy_rule(policy, i), text);
        buffer_add(&lines, text, strlen(text));
        buffer_add(&lines, "\n", 1);
    }
    digest_text(buffer_bytes(&lines), stpcpy(out, "sha256:"));
}

void rules_free(struct rules *rules)
{
    for (size_t i = 0; i < rules->file_count; i++) {
        lists_free(&rules->files[i].list);
        buffer_free(&rules->files[i].text);
    }
    free(rules->files);
    policy_free(rules->policy);
    *rules = (struct rules){0};
}
