#include "launcher/config/import.h"

#include "allowlist/rule.h"
#include "common/text.h"
#include "launcher/config/import_paths.h"

static void add_note(struct import *out, const char *key, const char *value, const char *why)
{
    AUTO_FREE char *text =
        memory_format("%s%s%s: %s", key, value ? " " : "", value ? value : "", why);
    memory_strings_add(&out->notes, text);
}

/* In the imported file a host without a port means every port, as it does in our deny rules. */
static char *with_any_port(const char *domain, bool deny)
{
    if (deny)
        return memory_string(domain);
    struct reader host;
    struct reader port;
    if (host_split_port(reader_of(domain), &host, &port))
        return memory_string(domain);
    const bool needs_brackets = strchr(domain, ':') && *domain != '[';
    return memory_format(needs_brackets ? "[%s]:*" : "%s:*", domain);
}

/* Fills `error` only if the rule parser rejects the domain. */
static bool parse_domain(const char *domain, bool deny, struct rule *out, struct error *error)
{
    if (strpbrk(domain, " \t!@#") || *domain == '.')
        return false;
    AUTO_FREE char *text = with_any_port(domain, deny);
    if (!rule_parse(reader_of(text), deny, out, error))
        return false;
    return out->kind != RULE_BLANK;
}

static void add_domain(struct import *out, const char *their_key, const char *our_key,
                       const char *value)
{
    const bool deny = strcmp(our_key, "deny") == 0;
    AUTO_RULE struct rule rule = {0};
    struct error error = {"that is not a host"};
    if (!parse_domain(value, deny, &rule, &error)) {
        add_note(out, their_key, value, error.text);
        return;
    }
    char spelling[RULE_TEXT_SIZE];
    rule_format(&rule, spelling);
    buffer_format(&out->network, "%s = %s\n", our_key, spelling + deny);
}

/* In the imported file a denial overrides a write grant, but our `write` overrides a denial. */
static bool is_denied(const struct import *out, const char *path)
{
    for (size_t i = 0; i < out->unwritable.count; i++) {
        if (import_paths_cover(out->unwritable.items[i], path))
            return true;
    }
    return false;
}

/* Returns why the value cannot be used, or NULL. */
static const char *add_line(struct import *out, const char *our_key, const char *path, bool denies)
{
    const bool writes = strcmp(our_key, "write") == 0;
    const bool is_everything = strcmp(path, "~") == 0 || strcmp(path, "/") == 0 ||
                               strcmp(path, "/home") == 0 || strcmp(path, "/Users") == 0;
    if (is_everything && strcmp(our_key, "hide") == 0) {
        buffer_format(&out->filesystem, "read-scope = restricted\n");
        return NULL;
    }
    if (is_everything && writes)
        return "the command may never write your whole home folder";
    if (writes && (strcmp(path, "/tmp") == 0 || strcmp(path, "/var/tmp") == 0))
        return "the command has a private one instead";
    if (!denies && strcmp(path, ".") == 0) /* The workspace needs no grant. */
        return NULL;
    if (writes && is_denied(out, path))
        return "the file also denies that path, and `write` would lift the denial";
    if (denies)
        memory_strings_add(&out->unwritable, path);
    buffer_format(&out->filesystem, strpbrk(path, " #;'") ? "%s = \"%s\"\n" : "%s = %s\n", our_key,
                  path);
    return NULL;
}

/* Fails, with the reason, if the path cannot be imported. */
static bool add_path(struct import *out, const char *our_key, enum import_syntax syntax,
                     const char *text, struct error *error)
{
    const bool denies = strcmp(our_key, "hide") == 0 || strcmp(our_key, "readonly") == 0;
    const struct import_path path = {syntax, text, denies, out->is_user_wide};
    AUTO_STRINGS struct strings values = {0};
    if (!import_paths_convert(&path, &values, error))
        return false;
    for (size_t i = 0; i < values.count; i++) {
        const char *why = add_line(out, our_key, values.items[i], denies);
        if (why)
            return error_set(error, "%s", why);
    }
    return true;
}

static void add_glob(struct import *out, const char *their_key, const char *our_key,
                     const char *value)
{
    struct error error;
    if (!add_path(out, our_key, IMPORT_GLOB, value, &error))
        add_note(out, their_key, value, error.text);
}

static void add_folder(struct import *out, const char *their_key, const char *our_key,
                       const char *value)
{
    struct error error;
    if (!add_path(out, our_key, IMPORT_FOLDER, value, &error))
        add_note(out, their_key, value, error.text);
}

static void note_socket(struct import *out, const char *their_key, const char *our_key,
                        const char *value)
{
    AUTO_FREE char *why =
        memory_format("that applies only on macOS; to allow it here, add `%s` by hand", our_key);
    add_note(out, their_key, value, why);
}

/*
 * Claude Code's sandbox also follows its WebFetch, Read and Edit rules. Here `our_key` is the
 * rule's verdict: allow, deny or ask.
 */
static void add_rule(struct import *out, const char *their_key, const char *our_key,
                     const char *rule)
{
    const bool denies = strcmp(our_key, "deny") == 0;
    AUTO_FREE char *tool = memory_checked(strndup(rule, strcspn(rule, "(")));
    const char *rest = rule + strlen(tool);
    AUTO_FREE char *argument =
        text_ends_with(rest, ")")
            ? memory_format("%.*s", (int)(strlen(rest) - strlen("()")), rest + 1)
            : memory_string("");
    const bool fetches = strcmp(tool, "WebFetch") == 0;
    const bool reads = strcmp(tool, "Read") == 0;
    const bool edits = strcmp(tool, "Edit") == 0;
    struct error error = {"that is a rule for one of Claude Code's tools, not for a sandbox"};
    if (strcmp(our_key, "ask") == 0) {
        add_note(out, their_key, rule, "only Claude Code itself asks about that");
    } else if (fetches && text_starts_with(argument, "domain:")) {
        add_domain(out, their_key, our_key, argument + strlen("domain:"));
    } else if (reads && *argument && !denies) {
        add_note(out, their_key, rule,
                 "all is readable unless it is hidden; to lift that, add `read` by hand");
    } else if ((reads || edits) && *argument) {
        const char *edit_key = denies ? "readonly" : "write";
        if (!add_path(out, reads ? "hide" : edit_key, IMPORT_RULE, argument, &error))
            add_note(out, their_key, rule, error.text);
    } else if (denies || fetches || reads || edits) {
        add_note(out, their_key, rule, error.text);
    }
}

/*
 * The lists to convert. Denied paths come first, because is_denied() checks each grant against
 * them.
 */
static const struct source_list {
    const char *section;
    const char *name;
    const char *our_key;
    void (*add)(struct import *out, const char *their_key, const char *our_key, const char *value);
} LISTS[] = {
    {"network", "allowedDomains", "allow", add_domain},
    {"network", "deniedDomains", "deny", add_domain},
    {"network", "allowUnixSockets", "socket", note_socket},
    {"filesystem", "denyRead", "hide", add_glob},
    {"filesystem", "denyWrite", "readonly", add_glob},
    {"permissions", "deny", "deny", add_rule},
    {"filesystem", "allowRead", "read", add_glob},
    {"filesystem", "allowWrite", "write", add_glob},
    {"permissions", "allow", "allow", add_rule},
    {"permissions", "ask", "ask", add_rule},
    {"permissions", "additionalDirectories", "write", add_folder},
};

static void convert_list(struct import *out, const struct source_list *list, const json_t *parent)
{
    const json_t *items = json_object_get(json_object_get(parent, list->section), list->name);
    AUTO_FREE char *key = memory_format("%s.%s", list->section, list->name);
    if (items && !json_is_array(items) && !json_is_null(items))
        add_note(out, key, NULL, "it is not a list");
    for (size_t i = 0; i < json_array_size(items); i++) {
        const char *text = json_string_value(json_array_get(items, i));
        if (text)
            list->add(out, key, list->our_key, text);
        else
            add_note(out, key, NULL, "an entry is not a string");
    }
}

static bool is_list(const char *section, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(LISTS); i++) {
        if (strcmp(section, LISTS[i].section) == 0 && strcmp(name, LISTS[i].name) == 0)
            return true;
    }
    return false;
}

static void note_value(struct import *out, const char *key, const json_t *value)
{
    const bool has_no_effect =
        json_is_null(value) || (json_is_array(value) && json_array_size(value) == 0) ||
        (strcmp(key, "enabled") == 0 ? json_is_true(value) : json_is_false(value));
    if (!has_no_effect)
        add_note(out, key, NULL, "sbx-net has no such setting");
}

/* Adds a note for each setting under this key that is not in LISTS. */
static void note_others(struct import *out, const char *name, json_t *value)
{
    if (!json_is_object(value))
        note_value(out, name, value);
    const char *inner_name;
    json_t *inner;
    json_object_foreach(value, inner_name, inner) {
        AUTO_FREE char *key = memory_format("%s.%s", name, inner_name);
        if (!is_list(name, inner_name))
            note_value(out, key, inner);
    }
}

/* Every key of srt's file is about the sandbox, but most keys of Claude Code's file are not. */
static void note_top_level(struct import *out, json_t *file, bool is_srt)
{
    const char *name;
    json_t *value;
    json_object_foreach(file, name, value) {
        if (strcmp(name, "env") == 0 && json_object_size(value) > 0) {
            add_note(out, name, NULL,
                     "Claude Code sets these itself; for other commands, add `env` by hand");
        } else if (strcmp(name, "sandbox") == 0) {
            if (!json_is_object(value))
                note_others(out, name, value);
        } else if (is_srt || strcmp(name, "permissions") == 0) {
            note_others(out, name, value);
        }
    }
}

bool import_convert(json_t *file, struct import *out, struct error *error)
{
    json_t *sandbox = json_object_get(file, "sandbox");
    const bool is_srt = json_object_get(file, "network") || json_object_get(file, "filesystem");
    if (!is_srt && !json_is_object(sandbox) && !json_object_get(file, "permissions"))
        return error_set(
            error, "it has no \"sandbox\", \"permissions\", \"network\" or \"filesystem\" key");
    for (size_t i = 0; i < COUNT_OF(LISTS); i++) {
        convert_list(out, &LISTS[i], sandbox);
        convert_list(out, &LISTS[i], file);
    }
    const char *name;
    json_t *value;
    json_object_foreach(sandbox, name, value)
        note_others(out, name, value);
    note_top_level(out, file, is_srt);
    return true;
}

void import_free(struct import *import)
{
    buffer_free(&import->network);
    buffer_free(&import->filesystem);
    memory_strings_free(&import->notes);
    memory_strings_free(&import->unwritable);
}
