#include "launcher/util/options.h"

#include "common/text.h"
#include "launcher/util/spelling.h"

#include <stdarg.h>
#include <string.h>

enum { HELP_COLUMN = 34 };

bool options_flag(const char *value, void *field, struct error *error)
{
    static const char *const WORDS[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
        if (strcasecmp(value, WORDS[i]) == 0) {
            *(bool *)field = i % 2;
            return true;
        }
    }
    return error_set(error, "it must be true or false");
}

bool options_text(const char *value, void *field, struct error *error)
{
    *(const char **)field = value;
    if (!*value)
        return error_set(error, "the value is empty");
    return true;
}

bool options_list(const char *value, void *field, struct error *error)
{
    memory_strings_add(field, value);
    if (!*value)
        return error_set(error, "the value is empty");
    return true;
}

bool options_duration(const char *value, void *field, struct error *error)
{
    static const struct {
        const char *name;
        uint64_t ms;
    } UNITS[] = {{"ms", 1},      {"", 1000},      {"s", 1000},     {"m", 60000},
                 {"h", 3600000}, {"d", 86400000}, {"w", 604800000}};
    const size_t digits = strspn(value, "0123456789");
    uint64_t number;
    for (size_t i = 0; i < COUNT_OF(UNITS); i++) {
        if (strcmp(value + digits, UNITS[i].name) != 0)
            continue;
        if (text_to_number(value, digits, INT32_MAX, &number)) {
            *(int64_t *)field = (int64_t)(number * UNITS[i].ms);
            return true;
        }
    }
    return error_set(error, "write a duration such as 90s, 30m, 12h or 7d");
}

void options_fail(const struct usage *usage, const char *format, ...)
{
    struct error error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error.text, sizeof error.text, format, arguments);
    va_end(arguments);
    error_report("%s\nSee: sbx-net %s --help", error.text, usage->command);
    _exit(usage->failure_status);
}

/* Returns the group's option with this number, or NULL after the last. */
static const struct option_spec *group_option(const struct option_group *group, size_t number)
{
    if (group->count > 0 && number == group->count)
        return NULL;
    const struct option_spec *spec =
        &group->specs[group->indexes ? group->indexes[number] : number];
    return spec->name ? spec : NULL;
}

/* Returns the option with this name, and in `owner` the first group that has it. */
static const struct option_spec *find_option(const struct option_group *groups, const char *name,
                                             const struct option_group **owner)
{
    for (*owner = groups; (*owner)->specs; ++*owner) {
        const struct option_spec *spec;
        for (size_t i = 0; (spec = group_option(*owner, i)); i++) {
            if (strcmp(spec->name, name) == 0)
                return spec;
        }
    }
    return NULL;
}

static void print_option(const struct option_spec *spec)
{
    const int used = printf("  --%s %s", spec->name, spec->value_name ? spec->value_name : "");
    printf("%*s%s\n", used < HELP_COLUMN - 1 ? HELP_COLUMN - used : 2, "", spec->help);
}

/* An option that is in several groups is listed in the first of them. */
static _Noreturn void print_help(const struct usage *usage, const struct option_group *groups)
{
    fputs(usage->text, stdout);
    for (const struct option_group *group = groups; group->specs; group++) {
        if (group->title)
            printf("\n%s:\n", group->title);
        const struct option_spec *spec;
        for (size_t i = 0; (spec = group_option(group, i)); i++) {
            const struct option_group *owner;
            find_option(groups, spec->name, &owner);
            if (owner == group)
                print_option(spec);
        }
    }
    fflush(stdout);
    _exit(0);
}

/* Applies the option at `argument`, and returns the last argument that belongs to the option. */
static char *const *apply_option(const struct usage *usage, const struct option_spec *spec,
                                 const struct option_group *group, char *const *argument)
{
    const char *equals = strchr(*argument, '=');
    const char *value = equals ? equals + 1 : NULL;
    if (spec->value_name && !value) {
        value = *++argument;
        if (!value || strcmp(value, "--") == 0)
            options_fail(usage, "--%s needs a value: %s", spec->name, spec->value_name);
    }
    if (!value)
        value = "true";
    struct error error;
    if (group->keep)
        group->keep(group->target, spec, value);
    else if (!spec->parse(value, (char *)group->target + spec->offset, &error))
        options_fail(usage, "--%s '%s': %s", spec->name, value, error.text);
    return argument;
}

static const char *closest_option(const struct option_group *groups, const char *typed)
{
    struct spelling spelling = {.typed = typed};
    for (const struct option_group *group = groups; group->specs; group++) {
        const struct option_spec *spec;
        for (size_t i = 0; (spec = group_option(group, i)); i++)
            spelling_consider(&spelling, spec->name);
    }
    return spelling.closest;
}

static char *const *parse_option(const struct usage *usage, const struct option_group *groups,
                                 char *const *argument)
{
    if (strcmp(*argument, "--help") == 0 || strcmp(*argument, "-h") == 0)
        print_help(usage, groups);
    const char *name = text_starts_with(*argument, "--") ? *argument + 2 : *argument;
    AUTO_FREE char *typed = memory_format("%.*s", (int)strcspn(name, "="), name);
    const struct option_group *group;
    const struct option_spec *spec = find_option(groups, typed, &group);
    if (spec)
        return apply_option(usage, spec, group, argument);
    const char *closest = name != *argument ? closest_option(groups, typed) : NULL;
    AUTO_FREE char *hint =
        closest ? memory_format("; did you mean --%s?", closest) : memory_string("");
    options_fail(usage, "unknown option '%.*s'%s", (int)strcspn(*argument, "="), *argument, hint);
}

struct strings options_parse_with_paths(const struct usage *usage,
                                        const struct option_group *groups, char *const *arguments,
                                        struct strings *paths)
{
    struct strings operands = {0};
    struct strings *list = &operands;
    bool options_ended = false;
    for (char *const *argument = arguments; *argument; argument++) {
        if (options_ended || (*argument)[0] != '-' || (*argument)[1] == '\0') {
            memory_strings_add(list, *argument);
            options_ended |= usage->stops_at_operand;
        } else if (strcmp(*argument, "--") == 0) {
            options_ended = true;
            list = paths;
        } else {
            argument = parse_option(usage, groups, argument);
        }
    }
    return operands;
}

struct strings options_parse(const struct usage *usage, const struct option_group *groups,
                             char *const *arguments)
{
    AUTO_STRINGS struct strings rest = {0};
    struct strings operands = options_parse_with_paths(usage, groups, arguments, &rest);
    memory_strings_add_all(&operands, &rest);
    return operands;
}
