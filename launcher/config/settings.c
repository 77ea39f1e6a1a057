#include "launcher/config/settings.h"

#include "common/text.h"
#include "launcher/config/profile.h"

void settings_add(struct settings *settings, enum key_id id, const char *value, enum layer layer,
                  const char *source, unsigned line)
{
    size_t index = settings->count;
    while (index > 0 && settings->lines[index - 1].layer > layer)
        index--;
    settings->lines = memory_grow(settings->lines, settings->count, sizeof *settings->lines);
    struct setting *slot = &settings->lines[index];
    memmove(slot + 1, slot, (settings->count - index) * sizeof *slot);
    settings->count++;
    *slot = (struct setting){.id = id,
                             .key = &KEYS[id],
                             .value = memory_string(value),
                             .layer = layer,
                             .source = memory_string(source),
                             .line = line};
}

static void add_option(void *settings, const struct option_spec *key, const char *value)
{
    const enum key_id id = (enum key_id)(key - KEYS);
    const struct setting *previous = settings_last(settings, id);
    AUTO_FREE char *option = memory_format("--%s", key->name);
    settings_add(settings, id, value, LAYER_OPTION, option, previous ? previous->line + 1 : 1);
}

static struct option_group bind_group(const char *title, struct option_group group,
                                      struct settings *settings)
{
    group.title = title;
    group.target = settings;
    group.keep = add_option;
    return group;
}

struct option_group settings_group(const char *title, enum key_group keys,
                                   struct settings *settings)
{
    return bind_group(title, keys_group(keys), settings);
}

struct option_group settings_common_group(struct settings *settings)
{
    return bind_group("Common options", keys_common_group(), settings);
}

struct option_group settings_sources_group(struct settings *settings)
{
    return settings_group("Where settings come from", KEYS_SOURCES, settings);
}

const struct setting *settings_next(const struct settings *settings, enum key_id id,
                                    const struct setting *previous)
{
    for (size_t i = previous ? (size_t)(previous - settings->lines) + 1 : 0; i < settings->count;
         i++) {
        if (!settings->lines[i].is_skipped && settings->lines[i].id == id)
            return &settings->lines[i];
    }
    return NULL;
}

struct setting *settings_last(const struct settings *settings, enum key_id id)
{
    for (size_t i = settings->count; i-- > 0;) {
        if (settings->lines[i].id == id)
            return &settings->lines[i];
    }
    return NULL;
}

char *settings_origin(const struct setting *line)
{
    const bool in_a_file = line->layer == LAYER_CONFIG || line->layer == LAYER_ADMIN ||
                           line->layer == LAYER_PROJECT ||
                           (line->layer == LAYER_PROFILE && *line->source == '/');
    return in_a_file ? memory_format("%s:%u", line->source, line->line)
                     : memory_string(line->source);
}

char *settings_label(const struct setting *line)
{
    AUTO_FREE char *origin = settings_origin(line);
    return line->layer == LAYER_OPTION ? memory_string(origin)
                                       : memory_format("%s: %s", origin, line->key->name);
}

char *settings_shown_value(const struct setting *line)
{
    const char *value = line->value;
    const char *at = strrchr(value, '@');
    const char *equals = strchr(value, '=');
    if (at && line->id == KEY_UPSTREAM_PROXY) {
        const char *scheme_end = strstr(value, "://");
        return memory_format("%.*s***%s",
                             scheme_end && scheme_end < at ? (int)(scheme_end - value) + 3 : 0,
                             value, at);
    }
    const bool may_hold_secret =
        line->id == KEY_ENV || line->id == KEY_SECRET || line->id == KEY_SECRET_COMMAND;
    if (equals && may_hold_secret && !profile_is_built_in(line))
        return memory_format("%.*s=***", (int)(equals - value), value);
    return memory_string(value);
}

bool settings_refuse(const struct setting *line, const struct error *cause, struct error *error)
{
    AUTO_FREE char *origin = settings_origin(line);
    AUTO_FREE char *value =
        line->pattern ? memory_string(line->written) : settings_shown_value(line);
    const struct error copy = *cause;
    if (line->layer == LAYER_OPTION)
        return error_set(error, "%s '%.200s': %s", origin, value, copy.text);
    return error_set(error, "%s: %s '%.200s': %s", origin, line->key->name, value, copy.text);
}

const char *settings_scope_name(enum read_scope scope)
{
    if (scope == READ_SCOPE_TOOLCHAINS)
        return "toolchains";
    return scope == READ_SCOPE_BROAD ? "broad" : "restricted";
}

const char *settings_enforcement_name(enum enforcement enforcement)
{
    if (enforcement == ENFORCEMENT_REQUIRE)
        return "require";
    return enforcement == ENFORCEMENT_WARN ? "warn" : "off";
}

enum unlisted settings_unlisted(const struct settings *settings)
{
    if (settings->learn)
        return UNLISTED_LEARN;
    if (settings->approval != APPROVAL_AUTOMATIC)
        return settings->approval == APPROVAL_ASK ? UNLISTED_ASK : UNLISTED_DENY;
    if (settings->approval_command)
        return UNLISTED_ASK;
    return isatty(STDIN_FILENO) ? UNLISTED_ASK : UNLISTED_DENY;
}

const char *settings_unlisted_name(enum unlisted unlisted)
{
    if (unlisted == UNLISTED_ASK)
        return "ask";
    return unlisted == UNLISTED_DENY ? "deny" : "learn";
}

void settings_free(struct settings *settings)
{
    for (size_t i = 0; i < settings->count; i++) {
        free(settings->lines[i].value);
        free(settings->lines[i].source);
        free(settings->lines[i].written);
        free(settings->lines[i].pattern);
        memory_strings_free(&settings->lines[i].words);
    }
    free(settings->lines);
    memory_strings_free(&settings->files);
    memory_strings_free(&settings->env);

    *settings = (struct settings){0};
}
