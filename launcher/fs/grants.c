#include "launcher/fs/grants.h"

#include "launcher/fs/devices.h"
#include "launcher/fs/pattern_matches.h"
#include "launcher/fs/volumes.h"
#include "launcher/util/expand.h"

const char *grants_workspace(const struct grants *grants)
{
    return grants->writable.items[0].path.text;
}

const struct grant *grants_find_containing(const struct grant_list *list, const char *path)
{
    const struct grant *outermost = NULL;
    GRANTS_EACH(grant, list) {
        if (path_within(outermost ? outermost->path.text : path, grant->path.text))
            outermost = grant;
    }
    return outermost;
}

const struct path *grants_writable_root(const struct grants *grants, const char *path)
{
    const struct grant *holder = grants_find_containing(&grants->writable, path);
    return holder ? &holder->path : NULL;
}

bool grants_has_writable_link(const struct grants *grants, const struct path *path)
{
    for (size_t i = 0; i < path->links.count; i++) {
        if (grants_writable_root(grants, path->links.items[i]))
            return true;
    }
    return false;
}

bool grants_any_inside(const struct grants *grants, const char *path)
{
    const struct grant_list *const lists[] = {&grants->writable, &grants->read};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        GRANTS_EACH(grant, lists[i]) {
            if (path_within(grant->path.text, path))
                return true;
        }
    }
    return false;
}

/*
 * Tells whether a grant names exactly this path, as its target or as a symlink on the way. A grant
 * that goes through a symlink in a writable folder is ignored: the command could point the symlink
 * at a protected path.
 */
static bool names_path(const struct grants *grants, const struct path *grant, const char *path)
{
    if (grants_has_writable_link(grants, grant))
        return false;
    return strcmp(grant->text, path) == 0 || memory_strings_have(&grant->links, path);
}

bool grants_override(const struct grants *grants, const char *path, bool by_read)
{
    GRANTS_EACH(grant, &grants->writable) {
        if (grant->line && grant != grants->writable.items &&
            names_path(grants, &grant->path, path))
            return true;
    }
    GRANTS_EACH(grant, &grants->read) {
        if (by_read && grant->line && names_path(grants, &grant->path, path))
            return true;
    }
    return false;
}

/* If PATH kept a project's .venv/bin or node_modules/.bin, the command could supply any program. */
char *grants_search_path(const struct grants *grants)
{
    const char *variable = getenv("PATH");
    AUTO_FREE char *folders = memory_string(variable ? variable : "/usr/bin:/bin");
    AUTO_BUFFER struct buffer kept = {0};
    for (char *rest = folders; rest;) {
        const char *folder = strsep(&rest, ":");
        if (*folder != '/')
            continue;
        AUTO_PATH struct path path = {0};
        if (!grants_resolve_path(grants, "PATH", folder, &path, NULL))
            continue;
        if (!grants_writable_root(grants, path.text))
            buffer_format(&kept, "%s%s", kept.length ? ":" : "", folder);
    }
    return kept.length ? memory_format("%.*s", (int)kept.length, kept.memory)
                       : memory_string("/usr/bin:/bin");
}

void grants_free(struct grants *grants)
{
    struct grant_list *const lists[] = {&grants->writable, &grants->read,    &grants->readonly,
                                        &grants->hide,     &grants->volumes, &grants->sockets,
                                        &grants->links,    &grants->devices};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (size_t j = 0; j < lists[i]->count; j++) {
            path_free(&lists[i]->items[j].path);
            free(lists[i]->items[j].volume_folder);
        }
        free(lists[i]->items);
    }
    for (size_t i = 0; i < grants->rule_count; i++) {
        path_pattern_free(&grants->rules[i].pattern);
        path_free(&grants->rules[i].base);
    }
    free(grants->rules);
    for (size_t i = 0; i < grants->copy_count; i++)
        copy_list_free(&grants->copies[i]);
    free(grants->copies);
    path_free(&grants->home);
    path_free(&grants->state);
    free(grants->folder);
}

bool grants_check_links(const struct grants *grants, const char *option, const struct path *path,
                        struct error *error)
{
    for (size_t i = 0; i < path->links.count; i++) {
        const struct path *tree = grants_writable_root(grants, path->links.items[i]);
        if (tree && !path_within(path->text, tree->text))
            return error_set(
                error,
                "%s: the symlink %s leads out of a writable folder, and an earlier run "
                "may have planted it.\nIf you do mean %s, name that.",
                option, path->links.items[i], path->text);
    }
    return true;
}

static bool resolve(const struct grants *grants, const char *option, const char *text,
                    struct path *out, struct error *error)
{
    if (!path_resolve_typed(grants->home.text, text, out, error)) {
        error_prefix(error, "%s: ", option);
        return false;
    }
    if (path_within(out->text, "/proc") || strcmp(out->text, "/dev") == 0 ||
        path_within(out->text, "/dev/pts"))
        return error_set(error, "%s %s: the sandbox has a /proc and a /dev of its own", option,
                         text);
    return true;
}

bool grants_resolve_path(const struct grants *grants, const char *option, const char *text,
                         struct path *out, struct error *error)
{
    if (!resolve(grants, option, text, out, error))
        return false;
    return grants_check_links(grants, option, out, error);
}

bool grants_refuse_or_warn(const struct setting *line, const struct error *cause,
                           struct error *error)
{
    if (line->layer == LAYER_OPTION)
        return settings_refuse(line, cause, error);
    struct error warning;
    settings_refuse(line, cause, &warning);
    error_report("%s", warning.text);
    return true;
}

/*
 * Tells whether a line of `key` in a layer after `layer` names this path or, with `or_parent`, one
 * of its parents.
 */
static bool is_named_later(const struct grants *grants, enum key_id key, enum layer layer,
                           const struct path *path, bool or_parent)
{
    SETTINGS_EACH(line, &grants->config->settings, key) {
        AUTO_PATH struct path named = {0};
        if (line->layer <= layer)
            continue;
        if (pattern_matches_cover(grants, line, path, or_parent))
            return true;
        if (!path_resolve(grants->folder, line->value, &named, NULL))
            continue;
        if (or_parent ? path_within(path->text, named.text) : strcmp(path->text, named.text) == 0)
            return true;
    }
    return false;
}

static bool check_volume_path(const struct grants *grants, const struct path *path,
                              struct error *error)
{
    if (strcmp(path->text, "/") == 0 || strcmp(path->text, grants_workspace(grants)) == 0)
        return error_set(error, "that cannot be replaced");
    if (path->exists && !S_ISDIR(path->status.st_mode))
        return error_set(error, "that is not a folder");
    if (!path->exists && grants_writable_root(grants, path->text))
        return error_set(error, "sbx-net creates nothing in a writable folder, so make it first");
    return true;
}

/* Checks that the path is of a type that `list` can take. */
static bool check_path(const struct grants *grants, const struct grant_list *list,
                       const struct path *path, struct error *error)
{
    if (list == &grants->volumes)
        return check_volume_path(grants, path, error);
    if (list == &grants->devices)
        return devices_check(path, error);
    if (!path->exists)
        return error_set(error, "there is no such file or folder; make it first");
    if (list == &grants->sockets && !S_ISSOCK(path->status.st_mode))
        return error_set(error, "that is not a socket");
    return true;
}

/*
 * Tells whether to skip a line. A settings file is used in many environments, so a line that only
 * grants more access is skipped if its path is unusable or a later layer overrides the line.
 */
static bool should_skip(const struct grants *grants, const struct grant_list *list,
                        const struct setting *line, const struct path *path)
{
    if (line->layer == LAYER_OPTION || list == &grants->hide || list == &grants->readonly)
        return false;
    if (!check_path(grants, list, path, NULL))
        return true;
    if (is_named_later(grants, KEY_HIDE, line->layer, path, true))
        return true;
    if (list == &grants->read)
        return false;
    if (is_named_later(grants, KEY_READONLY, line->layer, path, false))
        return true;
    const bool is_built_in = line->layer == LAYER_DEFAULT || line->layer == LAYER_PROFILE;
    if (list != &grants->volumes || !is_built_in)
        return false;
    if (grants_writable_root(grants, path->text) || !grants->home.exists)
        return true;
    return is_named_later(grants, KEY_READ, line->layer, path, false);
}

bool grants_skip_for_strict(const struct grants *grants, const struct setting *line,
                            const struct path *path)
{
    static const struct error CAUSE = {
        "left out, since under strict a project's file opens nothing outside the project"};
    const struct config *config = grants->config;
    const char *checkout = config->project.checkout.root;
    if (!config->settings.strict || line->layer != LAYER_PROJECT ||
        path_within(path->text, checkout ? checkout : config->project.workspace))
        return false;
    struct error warning;
    settings_refuse(line, &CAUSE, &warning);
    error_report("%s; to open it, add --%s", warning.text, line->key->name);
    return true;
}

/* Brackets alone are no sign of a pattern, as many real names have them. */
static bool has_star(const struct setting *line)
{
    return line->written && strpbrk(expand_rest(line->written), "*?");
}

static bool report_no_match(const struct grants *grants, const struct grant_list *list,
                            const struct setting *line, struct error *error)
{
    struct error cause;
    error_format(&cause, "nothing matches %s, and a pattern covers only what exists at the start",
                 line->pattern);
    if (list == &grants->readonly)
        return settings_refuse(line, &cause, error);
    error_report("--hide '%s': %s", line->written, cause.text);
    return true;
}

static bool resolve_line(const struct grants *grants, const struct grant_list *list,
                         const struct setting *line, struct path *out, struct error *error)
{
    AUTO_FREE char *label = settings_label(line);
    /* check_writable() checks these symlinks later, once all writable folders are known. */
    if (list == &grants->writable)
        return resolve(grants, label, line->value, out, error);
    return grants_resolve_path(grants, label, line->value, out, error);
}

/* Adds the grant for one line. A pattern also counts as a literal path, which is added here. */
static bool add_line(struct grants *grants, struct grant_list *list, const struct setting *line,
                     struct error *error)
{
    const bool is_workspace = grants->writable.count == 0; /* The workspace is added first. */
    AUTO_PATH struct path path = {0};
    if (!resolve_line(grants, list, line, &path, error)) {
        const bool is_optional =
            line->layer == LAYER_DEFAULT && !is_workspace && list != &grants->hide;
        return is_optional;
    }
    if (line->pattern && line->layer == LAYER_OPTION && !path.exists) {
        if (line->is_negation || pattern_matches_any(grants, line))
            return true;
        if (has_star(line))
            return report_no_match(grants, list, line, error);
    }
    if (!is_workspace) {
        if (should_skip(grants, list, line, &path))
            return true;
    }
    /* A `state` opens the host's folder to `copy-all`. */
    if (line->id == KEY_READ || line->id == KEY_WRITE || line->id == KEY_STATE) {
        if (grants_skip_for_strict(grants, line, &path))
            return true;
    }
    if (line->layer == LAYER_OPTION && list != &grants->hide) {
        if (!check_path(grants, list, &path, error))
            return settings_refuse(line, error, error);
    }
    char *volume = list == &grants->volumes ? volumes_folder(grants, line, path.text) : NULL;
    MEMORY_APPEND(list->items, list->count, (struct grant){path, line, volume, GRANT_NAMED});
    path = (struct path){0};
    return true;
}

/*
 * In most keys a wildcard is literal, which is a mistake unless the path exists.
 */
static bool check_wildcards(const struct grants *grants, struct error *error)
{
    static const struct error CAUSE = {
        "there is no such path, and only hide, readonly and protect take patterns"};
    const struct settings *settings = &grants->config->settings;
    for (const struct setting *line = settings->lines; line < settings->lines + settings->count;
         line++) {
        const unsigned traits = line->key->traits & (TRAIT_PATH | TRAIT_LIST | TRAIT_PATTERN);
        if (traits != (TRAIT_PATH | TRAIT_LIST) || !has_star(line))
            continue;
        if (access(line->value, F_OK) == 0)
            continue;
        if (!grants_refuse_or_warn(line, &CAUSE, error))
            return false;
    }
    return true;
}

static bool add_all(struct grants *grants, struct grant_list *list, enum key_id key,
                    struct error *error)
{
    SETTINGS_EACH(line, &grants->config->settings, key) {
        if (!add_line(grants, list, line, error))
            return false;
    }
    return true;
}

/* Returns the last layer whose `read` names exactly this path, or `layer` if that is later. */
static enum layer last_read_layer(const struct grants *grants, const char *path, enum layer layer)
{
    SETTINGS_EACH(line, &grants->config->settings, KEY_READ) {
        AUTO_PATH struct path named = {0};
        if (!path_resolve(grants->folder, line->value, &named, NULL))
            continue;
        if (line->layer > layer && names_path(grants, &named, path))
            layer = line->layer;
    }
    return layer;
}

/* Tells whether a `hide` covers the folder, with no `read` that lifts it again further down. */
static bool is_folder_hidden(const struct grants *grants, const struct path *folder)
{
    AUTO_FREE char *text = memory_string(folder->text);
    const struct path above = {.text = text, .exists = true, .status = folder->status};
    enum layer shown_by = LAYER_DEFAULT;
    do {
        shown_by = last_read_layer(grants, text, shown_by);
        if (is_named_later(grants, KEY_HIDE, shown_by, &above, false))
            return true;
    } while (path_go_up(text));
    return false;
}

/* A commit from a subfolder, a linked worktree or a submodule writes outside the workspace. */
static void add_for_git(struct grants *grants, struct grant_list *list, const char *text)
{
    if (!text || grants_writable_root(grants, text))
        return;
    AUTO_PATH struct path path = {0};
    if (!path_resolve("/", text, &path, NULL))
        return;
    if (!path.exists)
        return;
    /* The first check is the quick one, for the usual run that hides nothing. */
    if (is_named_later(grants, KEY_HIDE, LAYER_DEFAULT, &path, true)) {
        if (is_folder_hidden(grants, &path))
            return;
    }
    if (list == &grants->writable) {
        if (is_named_later(grants, KEY_READONLY, LAYER_DEFAULT, &path, true))
            return;
    }
    MEMORY_APPEND(list->items, list->count, (struct grant){.path = path});
    path = (struct path){0};
}

enum overlap { OVERLAP_CONTAINS, OVERLAP_ANY };

static bool overlaps(const struct path *tree, const struct path *protected, enum overlap overlap)
{
    for (size_t i = 0; i < protected->links.count; i++) {
        if (path_within(protected->links.items[i], tree->text))
            return true;
    }
    return path_within(protected->text, tree->text) ||
           (overlap == OVERLAP_ANY && path_within(tree->text, protected->text));
}

static const char *overlap_remedy(bool is_workspace, const struct path *protected)
{
    if (!is_workspace)
        return "Name a folder that does not hold it.";
    if (S_ISREG(protected->status.st_mode) && protected->exists)
        return "Move that file out of the workspace, or pass what it says as options.";
    return "Change to a project's folder first, or name one with --workspace.";
}

/*
 * Fails if a writable folder contains the path `text` or a symlink on the way to that path. With
 * OVERLAP_ANY, also fails if a writable folder is inside the path.
 */
static bool require_unwritable(const struct grants *grants, const char *text, const char *what,
                               enum overlap overlap, struct error *error)
{
    AUTO_PATH struct path protected = {0};
    if (!path_resolve(grants->folder, text, &protected, error))
        return false;
    for (size_t i = 0; i < grants->writable.count; i++) {
        const struct path *tree = &grants->writable.items[i].path;
        if (!overlaps(tree, &protected, overlap))
            continue;
        return error_set(error, "%s %s would let the command change %s (%s).\n%s",
                         i == 0 ? "the workspace" : "--write", tree->text, what, text,
                         overlap_remedy(i == 0, &protected));
    }
    return true;
}

static bool check_writable(const struct grants *grants, struct error *error)
{
    const struct xdg_dirs *xdg = &grants->config->xdg;
    const struct strings *files = &grants->config->settings.files;
    GRANTS_EACH(grant, &grants->writable) {
        if (!grants_check_links(grants, grant == grants->writable.items ? "--workspace" : "--write",
                                &grant->path, error))
            return false;
    }
    if (!require_unwritable(grants, xdg->home, "your home folder", OVERLAP_CONTAINS, error))
        return false;
    if (!require_unwritable(grants, xdg->runtime, "your runtime folder", OVERLAP_CONTAINS, error))
        return false;
    if (!require_unwritable(grants, xdg->config, "sbx-net's settings", OVERLAP_ANY, error))
        return false;
    if (!require_unwritable(grants, xdg->state, "sbx-net's state", OVERLAP_ANY, error))
        return false;
    if (!require_unwritable(grants, xdg->logs, "sbx-net's logs", OVERLAP_ANY, error))
        return false;
    for (size_t i = 0; i < files->count; i++) {
        if (!require_unwritable(grants, files->items[i], "sbx-net's settings", OVERLAP_CONTAINS,
                                error))
            return false;
    }
    return true;
}

/* Refuses a grant at or inside a path that the administrator hides, which would expose the path. */
static bool check_admin_hiding(const struct grants *grants, struct error *error)
{
    const struct grant_list *const lists[] = {&grants->writable, &grants->read, &grants->sockets,
                                              &grants->devices};
    GRANTS_EACH(hidden, &grants->hide) {
        if (hidden->line->layer != LAYER_ADMIN)
            continue;
        for (size_t i = 0; i < COUNT_OF(lists); i++) {
            GRANTS_EACH(grant, lists[i]) {
                if (path_within(grant->path.text, hidden->path.text))
                    return error_set(error,
                                     "%s cannot be shown: your administrator hides %s, in %s:%u",
                                     grant->path.text, hidden->path.text, hidden->line->source,
                                     hidden->line->line);
            }
        }
    }
    return true;
}

bool grants_resolve_none(const struct config *config, struct grants *out, struct error *error)
{
    *out = (struct grants){.config = config, .folder = getcwd(NULL, 0)};
    if (!out->folder)
        return error_set(error, "cannot find the current folder: %m");
    path_resolve("/", config->xdg.state, &out->state, NULL); /* check_writable reports a failure. */
    return path_resolve("/", config->xdg.home, &out->home, error);
}

bool grants_check_allowlist(const struct grants *grants, const char *path, struct error *error)
{
    return require_unwritable(grants, path, "an allowlist", OVERLAP_CONTAINS, error);
}

bool grants_resolve(const struct config *config, struct grants *out, struct error *error)
{
    const struct checkout *checkout = &config->project.checkout;
    if (!grants_resolve_none(config, out, error))
        return false;
    if (!check_wildcards(out, error))
        return false;
    if (!pattern_matches_parse(out, error))
        return false;
    if (!add_line(out, &out->writable, settings_last(&config->settings, KEY_WORKSPACE), error))
        return false;
    if (!add_all(out, &out->writable, KEY_WRITE, error))
        return false;
    add_for_git(out, &out->writable, checkout->repository);
    add_for_git(out, &out->read, checkout->repository ? checkout->root : NULL);
    if (!check_writable(out, error))
        return false;
    if (!add_all(out, &out->read, KEY_READ, error))
        return false;
    if (!pattern_matches_find(out, error))
        return false;
    if (!add_all(out, &out->readonly, KEY_READONLY, error))
        return false;
    if (!add_all(out, &out->hide, KEY_HIDE, error))
        return false;
    if (!add_all(out, &out->volumes, KEY_CACHE, error))
        return false;
    if (!add_all(out, &out->volumes, KEY_STATE, error))
        return false;
    if (!add_all(out, &out->sockets, KEY_SOCKET, error))
        return false;
    if (!add_all(out, &out->devices, KEY_DEVICE, error))
        return false;
    if (!devices_add_gpus(out, error))
        return false;
    if (!copy_list_resolve(out, error))
        return false;
    return check_admin_hiding(out, error);
}
