#include "launcher/config/admin.h"

#include "launcher/config/ini.h"

#include <sys/stat.h>

/* Inside a user namespace, root's files appear to belong to this overflow uid. */
enum { UNMAPPED_USER = 65534 };

static bool check_owner(const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return error_set(error, "cannot read %s: %m", path);
    const bool is_owned_by_root =
        status.st_uid == 0 || (status.st_uid == UNMAPPED_USER && geteuid() != UNMAPPED_USER);
    if (!is_owned_by_root || (status.st_mode & (S_IWGRP | S_IWOTH)))
        return error_set(error, "%s must belong to root, and be writable by nobody else", path);
    return true;
}

/* Every key that can be locked is a flag or an enum. An invalid value is reported later. */
static bool values_differ(const struct setting *a, const struct setting *b)
{
    int first = 0;
    int second = 0;
    if (!a->key->parse(a->value, &first, NULL))
        return false;
    if (!b->key->parse(b->value, &second, NULL))
        return false;
    return first != second;
}

/* `last` is the last line with the same key. Lists add up, so the policy cannot lock a list. */
static bool contradicts_policy(const struct setting *line, const struct setting *last)
{
    if (last->layer != LAYER_ADMIN || (line->key->traits & TRAIT_LIST))
        return false;
    return values_differ(line, last);
}

static bool check_line(const struct settings *settings, const struct setting *line,
                       struct error *error)
{
    const struct setting *last = settings_last(settings, line->id);
    if (line->layer == LAYER_DEFAULT || line->layer == LAYER_ADMIN)
        return true;
    if (line->id == KEY_UNSANDBOXED && admin_forbids_unsandboxed(settings))
        last = settings_last(settings, KEY_ENFORCEMENT);
    else if (!contradicts_policy(line, last))
        return true;
    error_format(error, "your administrator has locked %s = %s, in %s:%u", last->key->name,
                 last->value, last->source, last->line);
    return settings_refuse(line, error, error);
}

bool admin_add(struct settings *settings, struct error *error)
{
    struct stat status;
    if (lstat(ADMIN_POLICY, &status) < 0 && errno == ENOENT)
        return true;
    if (!check_owner(ADMIN_FOLDER, error))
        return false;
    if (!check_owner(ADMIN_POLICY, error))
        return false;
    AUTO_BUFFER struct buffer text = {0};
    if (!ini_read(ADMIN_POLICY, &text, error))
        return false;
    if (!ini_add_text(settings, buffer_bytes(&text), LAYER_ADMIN, ADMIN_POLICY, error))
        return false;
    for (size_t i = 0; i < settings->count; i++) {
        if (!check_line(settings, &settings->lines[i], error))
            return false;
    }
    return true;
}

bool admin_forbids_unsandboxed(const struct settings *settings)
{
    const struct setting *strict = settings_last(settings, KEY_STRICT);
    if (settings->strict && strict->layer == LAYER_ADMIN)
        return true;
    const struct setting *line = settings_last(settings, KEY_ENFORCEMENT);
    return line && line->layer == LAYER_ADMIN && strcasecmp(line->value, "off") != 0;
}
