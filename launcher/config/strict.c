#include "launcher/config/strict.h"

#include "allowlist/rule.h"

static bool says(const struct setting *line, bool wanted)
{
    bool value;
    return options_flag(line->value, &value, NULL) && value == wanted;
}

/* A project can choose a profile, so a profile cannot turn it off either. */
static void keep_on(struct settings *settings)
{
    const struct setting *on = NULL;
    for (struct setting *line = settings->lines; line < settings->lines + settings->count; line++) {
        if (line->id != KEY_STRICT)
            continue;
        const bool is_for_project = line->layer == LAYER_PROJECT || line->layer == LAYER_PROFILE;
        if (!on || !is_for_project || !says(line, false)) {
            on = says(line, true) ? line : NULL;
            continue;
        }
        free(line->value);
        free(line->source);
        line->value = memory_string(on->value);
        line->source = memory_string(on->source);
        line->line = on->line;
    }
}

static bool refuse(const struct setting *line, const struct setting *strict, struct error *error)
{
    AUTO_FREE char *origin = settings_origin(strict);
    error_format(error, "that would let the command send your code anywhere, and strict is on (%s)",
                 origin);
    return settings_refuse(line, error, error);
}

static bool is_broad(const struct setting *line)
{
    return line->id == KEY_READ_SCOPE && strcasecmp(line->value, "broad") == 0;
}

/* A file can narrow the scope further. Only an option can widen it. */
static void narrow_read_scope(struct settings *settings)
{
    size_t kept = 0;
    for (size_t i = 0; i < settings->count; i++) {
        struct setting *line = &settings->lines[i];
        const bool is_wide = is_broad(line) || (line->id == KEY_READ_SCOPE &&
                                                strcasecmp(line->value, "toolchains") == 0);
        if (is_wide && line->layer != LAYER_OPTION) {
            free(line->value);
            free(line->source);
        } else {
            settings->lines[kept++] = *line;
        }
    }
    settings->count = kept;
    settings_add(settings, KEY_READ_SCOPE, "toolchains", LAYER_DEFAULT, STRICT_SOURCE, 0);
}

bool strict_add(struct settings *settings, struct error *error)
{
    keep_on(settings);
    const struct setting *strict = settings_last(settings, KEY_STRICT);
    if (!strict || !says(strict, true))
        return true;
    const struct setting *learn = settings_last(settings, KEY_LEARN);
    if (learn && says(learn, true))
        return refuse(learn, strict, error);
    const struct setting *enforcement = settings_last(settings, KEY_ENFORCEMENT);
    if (strcasecmp(enforcement->value, "off") == 0 || strcasecmp(enforcement->value, "warn") == 0)
        return refuse(enforcement, strict, error);
    const struct setting *unsandboxed = settings_last(settings, KEY_UNSANDBOXED);
    if (unsandboxed && strict->layer == LAYER_ADMIN)
        return refuse(unsandboxed, strict, error);
    const struct setting *scope = settings_last(settings, KEY_READ_SCOPE);
    if (is_broad(scope) && scope->layer == LAYER_OPTION && strict->layer == LAYER_ADMIN) {
        AUTO_FREE char *origin = settings_origin(strict);
        error_format(error, "your administrator requires strict (%s); name a path with --read",
                     origin);
        return settings_refuse(scope, error, error);
    }
    narrow_read_scope(settings);
    return true;
}
