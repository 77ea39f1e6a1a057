#include "launcher/fs/hide.h"

#include "launcher/fs/base_mounts.h"
#include "launcher/fs/hidden_links.h"
#include "launcher/fs/hidden_paths.h"
#include "launcher/fs/readonly.h"
#include "launcher/fs/toolchains.h"

struct hide_state {
    struct mount_plan *plan;
    const struct grants *grants;
    struct strings homes;
    struct strings hidden;
    struct strings agents;  /* the hidden paths that are an agent's folder */
    struct strings missing; /* parents of hidden paths that were found not to exist */
};

/*
 * Lists the resolved path. If `name` is given and is a symlink outside the writable folders, also
 * lists that symlink.
 */
static void list_hidden(struct hide_state *state, const struct path *path, const char *name)
{
    if (grants_override(state->grants, path->text, true))
        return;
    readonly_pin_links(state->grants, path, state->plan);
    memory_strings_add(&state->hidden, path->text);
    for (size_t i = 0; name && i < path->links.count; i++) {
        const char *link = path->links.items[i];
        if (strcmp(basename(link), basename(name)) == 0 &&
            !grants_writable_root(state->grants, link) && !mount_plan_base_at(state->plan, link))
            memory_strings_add(&state->hidden, link);
    }
}

/* Lists the targets found so far even if the search fails at a limit. */
static bool list_link_targets(struct hide_state *state, const struct path *folder,
                              enum hidden_kind kind, struct error *error)
{
    if (!folder->exists || !S_ISDIR(folder->status.st_mode) ||
        grants_override(state->grants, folder->text, true))
        return true;
    AUTO_STRINGS struct strings links = {0};
    const bool searched = hidden_links_find(state->grants, folder->text, kind, &links, error);
    for (size_t i = 0; i < links.count; i++) {
        AUTO_PATH struct path target = {0};
        if (path_resolve("/", links.items[i], &target, NULL))
            list_hidden(state, &target, NULL);
    }
    return searched;
}

static bool require_link_targets(struct hide_state *state, const struct path *folder,
                                 enum hidden_kind kind, struct error *error)
{
    if (list_link_targets(state, folder, kind, error))
        return true;
    const struct error cause = *error;
    return error_set(error,
                     "%s.\nRemove what you do not need, or name its large subfolders with --hide, "
                     "which searches one level only.",
                     cause.text);
}

/*
 * An agent's folder inside a writable folder is used in place, so only its known logins are hidden.
 */
static bool list_agent(struct hide_state *state, const struct path *path, struct error *error)
{
    if (grants_writable_root(state->grants, path->text))
        return true;
    if (path->exists) {
        if (hidden_links_is_too_broad(state->grants, path->text))
            return true;
    }
    list_hidden(state, path, NULL);
    if (!grants_find_containing(&state->grants->hide, path->text))
        memory_strings_add(&state->agents, path->text);
    return require_link_targets(state, path, HIDDEN_AGENT, error);
}

/* Most of the folders in the table do not exist, and a name in those needs no look-up. */
static bool resolve_secret(const struct hidden_path *secret, struct path *out, struct error *error)
{
    const char *name = secret->name;
    const bool is_plain = *name && !strchr(name, '/') && strspn(name, ".") < strlen(name);
    if (secret->has_folder || !is_plain)
        return path_resolve(secret->folder, name, out, error);
    *out = (struct path){.text = path_join(secret->folder, name)};
    return true;
}

static bool list_secret(struct hide_state *state, const struct hidden_path *secret,
                        struct error *error)
{
    AUTO_PATH struct path path = {0};
    /* A symlink loop leads to no secret. */
    if (!resolve_secret(secret, &path, error))
        return errno == ELOOP || errno == ENOENT;
    if (secret->kind == HIDDEN_AGENT)
        return list_agent(state, &path, error);
    const bool may_be_folder = secret->kind == HIDDEN_KEYS || secret->kind == HIDDEN_LARGE;
    if (!may_be_folder && path.exists && !S_ISREG(path.status.st_mode))
        return true;
    list_hidden(state, &path, secret->name);
    return require_link_targets(state, &path, secret->kind, error);
}

static bool list_grant(struct hide_state *state, const struct grant *grant, struct error *error)
{
    const struct path *path = &grant->path;
    const bool is_writable = grants_writable_root(state->grants, path->text);
    if (!path->exists && grant->line->layer == LAYER_OPTION && is_writable)
        error_report(
            "--hide %s: it does not exist yet. If it appears, it can be read %s.", path->text,
            settings_use_container(&state->grants->config->settings) ? "until the run ends"
                                                                     : "for up to a second");
    list_hidden(state, path, NULL);
    if (grant->line->layer == LAYER_DEFAULT)
        return require_link_targets(state, path, HIDDEN_KEYS, error);
    /*
     * Do not follow symlinks in a writable folder, which the command may have made. Elsewhere only
     * warn at a limit, because the user may hide a folder of any size.
     */
    if (is_writable)
        return true;
    struct error cause;
    if (!list_link_targets(state, path, HIDDEN_LARGE, &cause))
        error_report("WARNING: %s.", cause.text);
    return true;
}

static bool list_own_files(struct hide_state *state, struct error *error)
{
    const struct config *config = state->grants->config;
    /* Settings files can hold a proxy's password, or values of variables. */
    for (size_t i = 0; i < config->settings.files.count; i++) {
        AUTO_PATH struct path path = {0};
        if (!path_resolve(state->grants->folder, config->settings.files.items[i], &path, NULL))
            continue;
        if (path.exists && S_ISREG(path.status.st_mode))
            list_hidden(state, &path, NULL);
    }
    const char *const folders[] = {config->xdg.config, config->xdg.state, config->xdg.runtime};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        AUTO_PATH struct path path = {0};
        if (path_resolve("/", folders[i], &path, error))
            list_hidden(state, &path, folders[i]);
        else if (errno != ELOOP && errno != ENOENT)
            return false;
    }
    return true;
}

static bool list_homes(struct hide_state *state, struct error *error)
{
    const struct xdg_dirs *xdg = &state->grants->config->xdg;
    const char *const homes[] = {xdg->home, xdg->account_home};
    for (size_t i = 0; i < COUNT_OF(homes) && homes[i]; i++) {
        AUTO_PATH struct path path = {0};
        if (!path_resolve("/", homes[i], &path, error))
            return false;
        if (path.exists)
            memory_strings_add(&state->homes, path.text);
    }
    return true;
}

static bool list_all_hidden(struct hide_state *state, struct error *error)
{
    if (!list_homes(state, error))
        return false;
    GRANTS_EACH(grant, &state->grants->hide) {
        if (!list_grant(state, grant, error))
            return false;
    }
    AUTO_HIDDEN_PATHS struct hidden_paths secrets = {0};
    hidden_paths_list(state->grants, &secrets);
    for (size_t i = 0; i < secrets.count; i++) {
        if (!list_secret(state, &secrets.items[i], error))
            return false;
    }
    return list_own_files(state, error);
}

static bool is_in_a_home(const struct hide_state *state, const char *path)
{
    for (size_t i = 0; i < state->homes.count; i++) {
        if (path_within(path, state->homes.items[i]))
            return true;
    }
    return false;
}

/*
 * Mirrors the nearest existing parent of the path. In a home folder, mirrors every parent, so that
 * the path stays hidden even if the host replaces one of those folders.
 */
static void mirror_above(struct hide_state *state, const char *path)
{
    AUTO_FREE char *above = memory_string(path);
    for (bool mirrored = false; path_go_up(above);) {
        const struct mount_entry *base = mount_plan_base_at(state->plan, above);
        if ((base && base->kind == MOUNT_MIRROR) || (mirrored && !is_in_a_home(state, above)) ||
            !mount_plan_is_visible(state->plan, above))
            break;
        struct path folder = {.text = above};
        if (memory_strings_have(&state->missing, above))
            continue;
        if (lstat(above, &folder.status) != 0) {
            memory_strings_add(&state->missing, above);
            continue;
        }
        if (S_ISDIR(folder.status.st_mode)) {
            mount_plan_add_source(state->plan, MOUNT_MIRROR, &folder);
            mirrored = true;
        }
    }
}

/* Tells whether a line that the user or the project wrote hides exactly this path. */
static bool is_hidden_by_user(const struct grants *grants, const char *path)
{
    GRANTS_EACH(grant, &grants->hide) {
        const enum layer layer = grant->line->layer;
        if (layer != LAYER_DEFAULT && layer != LAYER_ADMIN && strcmp(grant->path.text, path) == 0)
            return true;
    }
    return false;
}

/*
 * A grant inside a hidden folder wins. But the workspace, which is often just the current folder,
 * needs a --read to show a part of what is hidden by default. And a grant that goes through a link
 * in a writable folder shows nothing, as the command could point that link at any hidden path.
 */
static bool may_show(const struct grants *grants, const struct grant *grant, const char *hidden)
{
    const bool is_workspace = grant == grants->writable.items;
    if (!is_workspace && !grants_writable_root(grants, hidden))
        return true;
    if (strcmp(grant->path.text, hidden) == 0 || grants_has_writable_link(grants, &grant->path))
        return false;
    if (is_hidden_by_user(grants, hidden))
        return true;
    if (!is_workspace || grants_writable_root(grants, hidden))
        return false;
    AUTO_FREE char *above = memory_string(grant->path.text);
    for (; path_within(above, hidden); path_go_up(above)) {
        if (grants_override(grants, above, true))
            return true;
    }
    return false;
}

static bool check_grants_inside(const struct hide_state *state, const struct grant_list *list,
                                const char *hidden, struct error *error)
{
    GRANTS_EACH(grant, list) {
        if (path_within(grant->path.text, hidden) && !may_show(state->grants, grant, hidden))
            return error_set(
                error, "%s lies inside %s, which is hidden.\nTo show all of that, add: --read %s",
                grant->path.text, hidden, hidden);
    }
    return true;
}

/* Tells whether the path is in a writable grant, other than itself, that lies in `folder`. */
static bool has_writable_parent_in(const struct grants *grants, const char *path,
                                   const char *folder)
{
    GRANTS_EACH(grant, &grants->writable) {
        const char *tree = grant->path.text;
        if (path_within(tree, folder) && path_within(path, tree) && strcmp(path, tree) != 0)
            return true;
    }
    return false;
}

/*
 * Masks a path in a writable folder. A folder with grants inside becomes an empty one that holds
 * only those grants. Its mask is mounted only if the host replaces the folder.
 */
static void mask(const struct hide_state *state, const char *path)
{
    const struct grants *grants = state->grants;
    struct mount_plan *plan = state->plan;
    mount_plan_add_overmount(plan, MOUNT_MASK, path);
    if (!grants_any_inside(grants, path))
        return;
    mount_plan_add(plan, MOUNT_EMPTY, path, NULL);
    GRANTS_EACH(grant, &grants->writable) {
        if (path_within(grant->path.text, path) &&
            !has_writable_parent_in(grants, grant->path.text, path))
            mount_plan_add_source(plan, MOUNT_WRITE, &grant->path);
    }
    GRANTS_EACH(grant, &grants->read) {
        if (path_within(grant->path.text, path) && !mount_plan_is_visible(plan, grant->path.text))
            mount_plan_add_source(plan, MOUNT_READ, &grant->path);
    }
    /* A read-only mount on a folder that only leads to a grant would cover that grant too. */
    mount_plan_remove_hidden(plan, MOUNT_READONLY, path);
}

/*
 * Keeps the programs in an agent's folder visible. A symlink is recreated without mounting its
 * target, so the symlink exposes nothing new.
 */
static void show_programs(const struct hide_state *state, const char *folder)
{
    if (access(folder, F_OK) < 0)
        return;
    for (const char *const *name = HIDDEN_PATHS_AGENT_PROGRAMS; *name; name++) {
        AUTO_PATH struct path path = {0};
        if (!path_resolve(folder, *name, &path, NULL))
            continue;
        if (!path.exists || !S_ISDIR(path.status.st_mode))
            continue;
        if (path.links.count > 0)
            mount_plan_add(state->plan, MOUNT_LINK, path.links.items[0], path.targets.items[0]);
        else
            mount_plan_add_source(state->plan, MOUNT_READ, &path);
    }
}

static bool hide(struct hide_state *state, const char *path, struct error *error)
{
    const struct mount_entry *base = mount_plan_base_at(state->plan, path);
    if (!mount_plan_is_visible(state->plan, path))
        return true;
    if (memory_strings_have(&state->agents, path))
        show_programs(state, path);
    else if (!check_grants_inside(state, &state->grants->writable, path, error))
        return false;
    if (!check_grants_inside(state, &state->grants->read, path, error))
        return false;
    if (grants_writable_root(state->grants, path)) {
        mask(state, path);
    } else if (!base || base->kind != MOUNT_LINK) {
        mount_plan_add(state->plan, MOUNT_ABSENT, path, NULL);
        mirror_above(state, path);
    }
    return true;
}

/*
 * A volume's parent is mirrored in two cases. If the host lacks the path, only a mirror can hold
 * the mount point. For `state`, the mirror ensures that the host's login is never uncovered.
 */
static void mirror_above_volumes(struct hide_state *state)
{
    GRANTS_EACH(grant, &state->grants->volumes) {
        if (!grants_writable_root(state->grants, grant->path.text) &&
            (!grant->path.exists || grant->line->id == KEY_STATE))
            mirror_above(state, grant->path.text);
    }
}

/* A toolchain inside a hidden folder must stay hidden, so this needs the list of those. */
static void show_toolchains(const struct hide_state *state)
{
    toolchains_plan(state->grants, &state->hidden, state->plan);
    for (size_t i = 0; i < state->agents.count; i++) {
        if (mount_plan_base_of(state->plan, state->agents.items[i])->kind == MOUNT_EMPTY)
            show_programs(state, state->agents.items[i]);
    }
}

bool hide_plan(const struct grants *grants, struct mount_plan *plan, struct error *error)
{
    struct hide_state state = {.plan = plan, .grants = grants};
    bool planned = list_all_hidden(&state, error);
    const struct settings *settings = &grants->config->settings;
    if (planned && settings_use_container(settings))
        toolchains_plan_container(grants, &state.hidden, plan);
    else if (planned && settings->read_scope == READ_SCOPE_TOOLCHAINS)
        show_toolchains(&state);
    /* Sorting puts parents first. Hiding a parent makes the paths inside it invisible already. */
    memory_strings_sort(&state.hidden);
    for (size_t i = 0; planned && i < state.hidden.count; i++)
        planned = hide(&state, state.hidden.items[i], error);
    mirror_above_volumes(&state);
    memory_strings_free(&state.homes);
    memory_strings_free(&state.hidden);
    memory_strings_free(&state.agents);
    memory_strings_free(&state.missing);
    return planned;
}

bool hide_plan_sockets(struct mount_plan *plan, struct error *error)
{
    AUTO_STRINGS struct strings sockets = {0};
    if (!base_mounts_list_sockets(&sockets))
        return error_set(error, "cannot list this machine's Unix sockets: %m");
    for (size_t i = 0; i < sockets.count; i++) {
        if (i > 0 && strcmp(sockets.items[i], sockets.items[i - 1]) == 0)
            continue;
        AUTO_PATH struct path path = {0};
        if (!path_resolve("/", sockets.items[i], &path, NULL))
            continue;
        if (path.exists && S_ISSOCK(path.status.st_mode) && mount_plan_is_visible(plan, path.text))
            mount_plan_add_overmount(plan, MOUNT_MASK, path.text);
    }
    return true;
}
