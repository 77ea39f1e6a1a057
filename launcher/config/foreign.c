#include "launcher/config/foreign.h"

#include "allowlist/rule.h"
#include "common/text.h"

#include <ctype.h>

static void note(struct foreign *out, const char *key, const char *value, const char *why)
{
    AUTO_FREE char *text =
        memory_format("%s%s%s: %s", key, value ? " " : "", value ? value : "", why);
    memory_strings_add(&out->notes, text);
}

/* There, a name without a port means every port. */
static void add_domain(struct foreign *out, const char *from, const char *to, const char *value)
{
    struct reader host;
    struct reader port;
    const bool deny = strcmp(to, "deny") == 0;
    const bool complete = deny || host_split_port(reader_of(value), &host, &port);
    AUTO_FREE char *text = memory_format(complete                              ? "%s"
                                         : strchr(value, ':') && *value != '[' ? "[%s]:*"
                                                                               : "%s:*",
                                         value);
    AUTO_RULE struct rule rule = {0};
    struct error error = {"that is not a host"};
    if (strpbrk(value, " \t!@#") || *value == '.' ||
        !rule_parse(reader_of(text), deny, &rule, &error) || rule.kind == RULE_BLANK) {
        note(out, from, value, error.text);
        return;
    }
    char spelling[RULE_TEXT_SIZE];
    rule_format(&rule, spelling);
    buffer_format(&out->network, "%s = %s\n", to, spelling + deny);
}

static bool is_plain(const char *path)
{
    for (const char *c = path; *c; c++) {
        if (iscntrl((unsigned char)*c) || *c == '"')
            return false;
    }
    return *path && !text_starts_with(path, "${");
}

static void add_path(struct foreign *out, const char *from, const char *to, const char *value)
{
    AUTO_FREE char *path = memory_string(value + text_starts_with(value, "//"));
    if (text_ends_with(path, "/**"))
        path[strlen(path) - strlen("**")] = '\0';
    while (strlen(path) > 1 && text_ends_with(path, "/"))
        path[strlen(path) - 1] = '\0';
    const bool writes = strcmp(to, "write") == 0;
    const bool is_everything = strcmp(path, "~") == 0 || strcmp(path, "/") == 0 ||
                               strcmp(path, "/home") == 0 || strcmp(path, "/Users") == 0;
    if (strpbrk(path, "*?[") || !is_plain(path))
        note(out, from, value, "patterns are not supported; name each path");
    else if (is_everything && strcmp(to, "hide") == 0)
        buffer_format(&out->filesystem, "read-scope = restricted\n");
    else if (is_everything && writes)
        note(out, from, value, "the command may never write your whole home folder");
    else if (writes && (strcmp(path, "/tmp") == 0 || strcmp(path, "/var/tmp") == 0))
        note(out, from, value, "the command has a private one instead");
    else if (strcmp(path, ".") != 0 ||
             !(writes || strcmp(to, "read") == 0)) /* that is the workspace */
        buffer_format(&out->filesystem, strpbrk(path, " #;'") ? "%s = \"%s\"\n" : "%s = %s\n", to,
                      path);
}

static const struct {
    const char *from;
    const char *to;
    void (*add)(struct foreign *out, const char *from, const char *to, const char *value);
} LISTS[] = {
    {"network.allowedDomains", "allow", add_domain},  {"network.deniedDomains", "deny", add_domain},
    {"network.allowUnixSockets", "socket", add_path}, {"filesystem.allowWrite", "write", add_path},
    {"filesystem.denyWrite", "readonly", add_path},   {"filesystem.allowRead", "read", add_path},
    {"filesystem.denyRead", "hide", add_path},
};

static void convert_key(struct foreign *out, const char *key, const json_t *value)
{
    for (size_t i = 0; i < COUNT_OF(LISTS) && json_is_array(value); i++) {
        if (strcmp(key, LISTS[i].from) != 0)
            continue;
        for (size_t j = 0; j < json_array_size(value); j++) {
            const char *text = json_string_value(json_array_get(value, j));
            if (text)
                LISTS[i].add(out, key, LISTS[i].to, text);
            else
                note(out, key, NULL, "an entry is not a string");
        }
        return;
    }
    const bool says_nothing =
        json_is_null(value) || (json_is_array(value) && json_array_size(value) == 0) ||
        (strcmp(key, "enabled") == 0 ? json_is_true(value) : json_is_false(value));
    if (!says_nothing)
        note(out, key, NULL, "sbx-net has no such setting");
}

static void convert_sandbox(struct foreign *out, json_t *sandbox)
{
    const char *name;
    json_t *value;
    json_object_foreach(sandbox, name, value) {
        if (!json_is_object(value)) {
            convert_key(out, name, value);
            continue;
        }
        const char *inner_name;
        json_t *inner;
        json_object_foreach(value, inner_name, inner) {
            AUTO_FREE char *key = memory_format("%s.%s", name, inner_name);
            convert_key(out, key, inner);
        }
    }
}

/* Claude Code's sandbox also follows these rules of its tools. */
static void convert_permissions(struct foreign *out, const json_t *permissions, const char *verdict)
{
    const json_t *rules = json_object_get(permissions, verdict);
    AUTO_FREE char *key = memory_format("permissions.%s", verdict);
    for (size_t i = 0; i < json_array_size(rules); i++) {
        const char *rule = json_string_value(json_array_get(rules, i));
        struct reader rest = reader_of(rule ? rule : "");
        if (reader_skip(&rest, "WebFetch(domain:")) {
            AUTO_FREE char *domain = memory_checked(strndup(rest.data, strcspn(rest.data, ")")));
            add_domain(out, key, verdict, domain);
        } else if (reader_skip(&rest, "Read(") || reader_skip(&rest, "Edit(")) {
            note(out, key, rule, "add it by hand, as read, write, hide or readonly");
        }
    }
}

bool foreign_convert(json_t *file, struct foreign *out, struct error *error)
{
    *out = (struct foreign){0};
    json_t *sandbox = json_object_get(file, "sandbox");
    if (!json_is_object(sandbox) && !json_object_get(file, "network") &&
        !json_object_get(file, "filesystem"))
        return error_set(error, "it has no \"sandbox\", \"network\" or \"filesystem\" key");
    convert_sandbox(out, sandbox ? sandbox : file);
    convert_permissions(out, json_object_get(file, "permissions"), "allow");
    convert_permissions(out, json_object_get(file, "permissions"), "deny");
    return true;
}

void foreign_free(struct foreign *foreign)
{
    buffer_free(&foreign->network);
    buffer_free(&foreign->filesystem);
    memory_strings_free(&foreign->notes);
}
