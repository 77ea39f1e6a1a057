#include "launcher/config/import_paths.h"

#include "common/buffer.h"
#include "common/text.h"
#include "launcher/util/path.h"
#include "launcher/util/path_pattern.h"

#include <ctype.h>

static const char USER_FOLDER[] = "${CLAUDE_CONFIG_DIR:-~/.claude}";

static bool is_relative(const char *text)
{
    return *text != '/' && strcmp(text, "~") != 0 && !text_starts_with(text, "~/");
}

static bool check_text(const char *text, struct error *error)
{
    for (const char *c = text; *c; c++) {
        if (iscntrl((unsigned char)*c) || *c == '"')
            return error_set(error, "a path here has no control character or double quote");
    }
    if (!*text || text_starts_with(text, "${"))
        return error_set(error, "that is not a path");
    return true;
}

/* Drops a trailing slash or double star. In both formats, a folder includes its contents. */
static char *without_contents(const char *text)
{
    char *path = memory_string(text);
    while (text_ends_with(path, "/**"))
        path[strlen(path) - strlen(strcmp(path, "/**") == 0 ? "**" : "/**")] = '\0';
    while (strlen(path) > 1 && text_ends_with(path, "/") && !strpbrk(path, "*?"))
        path[strlen(path) - 1] = '\0';
    return path;
}

/*
 * Converts a glob to our pattern syntax. In a glob, two stars cross folders wherever they are, and
 * ! and ^ do not invert a set.
 */
static char *pattern_of_glob(const char *glob, struct error *error)
{
    if (strstr(glob, "[!") || strstr(glob, "[^")) {
        error_format(error, "[! and [^ invert a set here, but not there; add it by hand");
        return NULL;
    }
    AUTO_FREE char *copy = memory_replaced(glob, "\\", "\\\\");
    AUTO_BUFFER struct buffer text = {0};
    for (char *rest = copy; rest;) {
        const char *name = strsep(&rest, "/");
        const size_t stars = strspn(name, "*");
        if (strstr(name + stars, "**")) {
            error_format(error, "here, ** must be a name of its own, as in a/**/b; add it by hand");
            return NULL;
        }
        if (stars >= 2 && name[stars])
            buffer_format(&text, "**/*%s", name + stars);
        else
            buffer_format(&text, "%s", name);
        buffer_add(&text, rest ? "/" : "", 1);
    }
    return memory_string(buffer_bytes(&text).data);
}

/*
 * Adds ./ where needed: in our syntax, a pattern with no slash matches at any depth, and a leading
 * ! negates a pattern.
 */
static char *anchored(const char *text)
{
    const char *slash = strchr(text, '/');
    const bool matches_any_depth =
        path_pattern_is_pattern(text) && (!slash || !slash[strspn(slash, "/")]);
    return memory_format("%s%s", matches_any_depth || *text == '!' ? "./" : "", text);
}

static bool add_value(const struct import_path *path, const char *value, struct strings *out,
                      struct error *error)
{
    if (!path->denies && path->syntax != IMPORT_FOLDER && strpbrk(value, "*?"))
        return error_set(error, "only hide, readonly and protect take patterns; name each path");
    if (path->denies && path_pattern_is_pattern(value)) {
        AUTO_FREE char *whole = path_pattern_anchor("/workspace", value);
        AUTO_PATH_PATTERN struct path_pattern pattern;
        if (!path_pattern_parse(whole, &pattern, error))
            return false;
        if (*value == '/' && strcmp(pattern.base, "/") == 0)
            return error_set(error, "that would search the whole disk; start it at a folder");
    }
    memory_strings_add(out, value);
    return true;
}

/*
 * Adds a path that is relative to the imported settings. In the user-wide file such a path starts
 * at ~/.claude. A denial there is also added for the workspace, which its author often means.
 */
static bool add_from_source(const struct import_path *path, const char *value, struct strings *out,
                            struct error *error)
{
    if (!path->is_user_wide)
        return add_value(path, value, out, error);
    if (!path->denies)
        return error_set(error,
                         "in your user settings that lies in ~/.claude, which has your login");
    AUTO_FREE char *in_user_folder =
        path_join(USER_FOLDER, value + (text_starts_with(value, "./") ? strlen("./") : 0));
    if (!add_value(path, in_user_folder, out, error))
        return false;
    return add_value(path, value, out, error);
}

static bool convert_glob(const struct import_path *path, struct strings *out, struct error *error)
{
    AUTO_FREE char *glob = without_contents(path->text + text_starts_with(path->text, "//"));
    AUTO_FREE char *text = path->denies && path_pattern_is_pattern(glob)
                               ? pattern_of_glob(glob, error)
                               : memory_string(glob);
    if (!text)
        return false;
    if (!is_relative(text))
        return add_value(path, text, out, error);
    AUTO_FREE char *value = anchored(text);
    return add_from_source(path, value, out, error);
}

static bool convert_rule(const struct import_path *path, struct strings *out, struct error *error)
{
    const char *rule = path->text;
    if (*rule == '!')
        return error_set(error, "a ! reaches other lines here than there; add it by hand");
    AUTO_FREE char *text = without_contents(rule + text_starts_with(rule, "//"));
    if (*rule == '/' && rule[1] != '/') {
        AUTO_FREE char *value = memory_format(".%s", text[1] ? text : "");
        return add_from_source(path, value, out, error);
    }
    /* A denial of a single name, or of that name's contents, applies at any depth. */
    const char *slash = strchr(text, '/');
    const bool matches_any_depth = path->denies && is_relative(text) && (!slash || !slash[1]) &&
                                   strcmp(text, ".") != 0 && strcmp(text, "..") != 0;
    AUTO_FREE char *value = memory_format("%s%s", matches_any_depth ? "**/" : "", text);
    return add_value(path, value, out, error);
}

bool import_paths_convert(const struct import_path *path, struct strings *out, struct error *error)
{
    if (!check_text(path->text, error))
        return false;
    if (path->syntax == IMPORT_GLOB)
        return convert_glob(path, out, error);
    if (path->syntax == IMPORT_RULE)
        return convert_rule(path, out, error);
    AUTO_FREE char *folder = without_contents(path->text + text_starts_with(path->text, "//"));
    return add_value(path, folder, out, error);
}

/* Makes a path absolute for comparison. The real workspace and home folder are not known yet. */
static char *with_dummy_root(const char *value)
{
    return memory_format("%s/%s", is_relative(value) ? "/workspace" : "", value);
}

bool import_paths_cover(const char *denied, const char *granted)
{
    AUTO_FREE char *denied_text = with_dummy_root(denied);
    AUTO_FREE char *granted_text = with_dummy_root(granted);
    AUTO_FREE char *escaped = path_pattern_escape(granted_text);
    AUTO_PATH_PATTERN struct path_pattern pattern = {0};
    AUTO_PATH_PATTERN struct path_pattern path = {0};
    if (!path_pattern_parse(denied_text, &pattern, NULL))
        return false;
    if (!path_pattern_parse(escaped, &path, NULL))
        return false;
    while (!path_pattern_matches(&pattern, path.base, true)) {
        if (!path_go_up(path.base))
            return false;
    }
    return true;
}
