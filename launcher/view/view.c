/*
 * The order matters. First comes all that is visible, then what is locked inside writable trees,
 * and last what is hidden: by leaving it out of a mirror where its folder is read-only, which no
 * change on the host can undo, and otherwise by a mask.
 */
#include "launcher/view/view.h"

#include "launcher/view/secrets.h"
#include "launcher/view/system.h"

#include <string.h>
#include <sys/sysinfo.h>

struct view {
    struct plan *plan;
    const struct grants *grants;
    struct strings homes;
    struct strings hidden;
};

/* Tells whether the host's own file is what the command would find at this path. */
static bool is_visible(const struct plan *plan, const char *path)
{
    const enum node_kind ground = plan_ground_of(plan, path)->kind;
    return (ground == NODE_READ || ground == NODE_MIRROR || ground == NODE_WRITE ||
            ground == NODE_LINK) &&
           !plan_is_under(plan, NODE_MASK, path);
}

/* A guard is worth nothing if a folder above it can be moved aside and made anew. */
static void pin_above(struct plan *plan, const char *path)
{
    AUTO_FREE char *above = memory_string(path);
    while (path_go_up(above)) {
        const struct node *ground = plan_ground_of(plan, above);
        if ((ground->kind == NODE_WRITE || ground->kind == NODE_TEMP) &&
            strcmp(ground->path, above) != 0)
            plan_add(plan, NODE_PIN, above, NULL);
    }
}

static void add_guard(struct plan *plan, enum node_kind kind, const char *path)
{
    plan_add(plan, kind, path, NULL);
    pin_above(plan, path);
}

static void pin_links(const struct view *view, const struct path *path)
{
    for (size_t i = 0; i < path->links.count; i++) {
        if (grants_writable_tree(view->grants, path->links.items[i]))
            add_guard(view->plan, NODE_PIN, path->links.items[i]);
    }
}

static void lock(const struct view *view, const struct path *path)
{
    pin_links(view, path);
    if (path->exists && grants_writable_tree(view->grants, path->text))
        add_guard(view->plan, NODE_LOCK, path->text);
}

static bool lock_unless_lifted(const struct view *view, const char *base, const char *name,
                               struct error *error)
{
    AUTO_PATH struct path path = {0};
    if (!path_resolve(base, name, &path, error))
        return false;
    if (!grants_lift(view->grants, path.text, false))
        lock(view, &path);
    return true;
}

/* What git runs or obeys on the host. Where `.git` is a file, that says where all of it is. */
static bool lock_git(const struct view *view, const char *tree, struct error *error)
{
    AUTO_FREE char *git = path_join(tree, ".git");
    struct stat status;
    if (stat(git, &status) < 0)
        return true;
    if (!S_ISDIR(status.st_mode))
        return lock_unless_lifted(view, tree, ".git", error);
    return lock_unless_lifted(view, tree, ".git/config", error) &&
           lock_unless_lifted(view, tree, ".git/hooks", error);
}

static bool plan_locks(const struct view *view, const struct strings *ours, struct error *error)
{
    const struct grants *grants = view->grants;
    for (size_t i = 0; i < grants->writable.count; i++) {
        if (!lock_git(view, grants->writable.items[i].text, error))
            return false;
    }
    for (size_t i = 0; i < grants->readonly.count; i++) {
        if (!lock_unless_lifted(view, "/", grants->readonly.items[i].text, error))
            return false;
        pin_links(view, &grants->readonly.items[i]);
    }
    AUTO_STRINGS struct strings fixed = {0};
    for (size_t i = 0; i < ours->count; i++) {
        AUTO_PATH struct path path = {0};
        if (!path_resolve("/", ours->items[i], &path, error))
            return false;
        lock(view, &path);
        memory_strings_add(&fixed, path.text);
    }

    /* A --write inside a lock opens that part again. Other nested ones need no mount. */
    for (size_t i = 1; i < grants->writable.count; i++) {
        const struct path *tree = &grants->writable.items[i];
        if (grants_lift(grants, tree->text, false) && !memory_strings_have(&fixed, tree->text) &&
            plan_is_under(view->plan, NODE_LOCK, tree->text))
            plan_add_source(view->plan, NODE_WRITE, tree);
    }
    return true;
}

static void plan_grants(const struct view *view, enum read_scope scope)
{
    const struct grants *grants = view->grants;
    if (grants->home.exists && S_ISDIR(grants->home.status.st_mode))
        plan_add_source(view->plan, scope == READ_SCOPE_BROAD ? NODE_READ : NODE_EMPTY,
                        &grants->home);
    for (size_t i = 0; i < grants->read.count; i++) {
        if (!grants_writable_tree(grants, grants->read.items[i].text))
            plan_add_source(view->plan, NODE_READ, &grants->read.items[i]);
    }
    for (size_t i = 0; i < grants->writable.count; i++) {
        const struct path *tree = &grants->writable.items[i];
        if (strcmp(grants_writable_tree(grants, tree->text)->text, tree->text) == 0)
            plan_add_source(view->plan, NODE_WRITE, tree);
    }
}

/* Lists a path's target and, if it is itself a link outside writable trees, that link. */
static void list_hidden(struct view *view, const struct path *path, const char *name)
{
    if (grants_lift(view->grants, path->text, true))
        return;
    pin_links(view, path);
    memory_strings_add(&view->hidden, path->text);
    for (size_t i = 0; name && i < path->links.count; i++) {
        const char *link = path->links.items[i];
        if (strcmp(basename(link), basename(name)) == 0 &&
            !grants_writable_tree(view->grants, link) && !plan_ground_at(view->plan, link))
            memory_strings_add(&view->hidden, link);
    }
}

static bool list_secrets(struct view *view, const char *parent, const char *folder,
                         const char *const *names, struct error *error)
{
    AUTO_PATH struct path base = {0};
    if (!path_resolve(parent, folder, &base, error))
        return false;
    for (const char *const *name = names; *name; name++) {
        AUTO_PATH struct path path = {0};
        /* A link that goes in circles leads to no secret. */
        if (path_resolve(base.text, *name, &path, error))
            list_hidden(view, &path, *name);
        else if (errno != ELOOP && errno != ENOENT)
            return false;
    }
    return true;
}

static bool list_home(struct view *view, const char *home, struct error *error)
{
    AUTO_PATH struct path path = {0};
    if (!path_resolve("/", home, &path, error))
        return false;
    if (!path.exists)
        return true;
    memory_strings_add(&view->homes, path.text);
    return list_secrets(view, path.text, ".", SECRETS_IN_HOME, error) &&
           list_secrets(view, path.text, ".config", SECRETS_IN_CONFIG, error) &&
           list_secrets(view, path.text, ".local/share", SECRETS_IN_DATA, error);
}

static bool is_default(const struct places *places, const char *folder, const char *name)
{
    AUTO_FREE char *usual = path_join(places->home, name);
    return strcmp(folder, usual) == 0;
}

static bool list_all_hidden(struct view *view, const struct places *places, struct error *error)
{
    for (size_t i = 0; i < view->grants->hide.count; i++) {
        const struct path *path = &view->grants->hide.items[i];
        if (!path->exists && grants_writable_tree(view->grants, path->text))
            error_report(
                "--hide %s: it does not exist yet. If it appears, it can be read for up to "
                "a second.",
                path->text);
        list_hidden(view, path, NULL);
    }
    /* ssh, for one, goes by the user database whatever HOME says. */
    return list_home(view, places->home, error) &&
           (!places->account_home || list_home(view, places->account_home, error)) &&
           (is_default(places, places->config_home, ".config") ||
            list_secrets(view, "/", places->config_home, SECRETS_IN_CONFIG, error)) &&
           (is_default(places, places->data_home, ".local/share") ||
            list_secrets(view, "/", places->data_home, SECRETS_IN_DATA, error)) &&
           list_secrets(view, "/", ".",
                        (const char *[]){places->config, places->state, places->runtime, NULL},
                        error);
}

static bool is_in_a_home(const struct view *view, const char *path)
{
    for (size_t i = 0; i < view->homes.count; i++) {
        if (path_within(path, view->homes.items[i]))
            return true;
    }
    return false;
}

/* In a home, every folder up to it is mirrored, so the host may replace any of them. */
static void leave_out(const struct view *view, const char *path)
{
    plan_add(view->plan, NODE_ABSENT, path, NULL);
    AUTO_FREE char *above = memory_string(path);
    for (bool mirrored = false; path_go_up(above) && is_visible(view->plan, above);) {
        if (mirrored && !is_in_a_home(view, above))
            break;
        const struct node *ground = plan_ground_at(view->plan, above);
        struct path folder = {.text = above};
        if (ground && ground->kind == NODE_MIRROR)
            break;
        if (lstat(above, &folder.status) == 0 && S_ISDIR(folder.status.st_mode)) {
            plan_add_source(view->plan, NODE_MIRROR, &folder);
            mirrored = true;
        }
    }
}

static bool check_grants_inside(const struct view *view, const struct path_list *list,
                                const char *hidden, struct error *error)
{
    for (size_t i = 0; i < list->count; i++) {
        if (path_within(list->items[i].text, hidden) &&
            (grants_writable_tree(view->grants, hidden) ||
             &list->items[i] == view->grants->writable.items))
            return error_set(
                error, "%s lies inside %s, which is hidden.\nTo show all of that, add: --read %s",
                list->items[i].text, hidden, hidden);
    }
    return true;
}

static bool hide(const struct view *view, const char *path, struct error *error)
{
    const struct node *ground = plan_ground_at(view->plan, path);
    if (!is_visible(view->plan, path))
        return true;
    if (!check_grants_inside(view, &view->grants->writable, path, error) ||
        !check_grants_inside(view, &view->grants->read, path, error))
        return false;
    if (grants_writable_tree(view->grants, path))
        add_guard(view->plan, NODE_MASK, path);
    else if (!ground || ground->kind != NODE_LINK)
        leave_out(view, path);
    return true;
}

static bool mask_sockets(struct plan *plan, struct error *error)
{
    AUTO_STRINGS struct strings sockets = {0};
    if (!system_list_sockets(&sockets))
        return error_set(error, "cannot list this machine's Unix sockets: %m");
    for (size_t i = 0; i < sockets.count; i++) {
        AUTO_PATH struct path path = {0};
        if ((i == 0 || strcmp(sockets.items[i], sockets.items[i - 1]) != 0) &&
            path_resolve("/", sockets.items[i], &path, NULL) && path.exists &&
            S_ISSOCK(path.status.st_mode) && is_visible(plan, path.text))
            add_guard(plan, NODE_MASK, path.text);
    }
    return true;
}

static uint64_t quarter_of_memory(void)
{
    struct sysinfo system;
    sysinfo(&system);
    return (uint64_t)system.totalram * system.mem_unit / 4;
}

bool view_plan(const struct view_request *request, struct plan *out, struct error *error)
{
    const struct settings *settings = request->settings;
    *out = (struct plan){.tmp_size = settings->tmp_size ? settings->tmp_size : quarter_of_memory()};
    struct view view = {.plan = out, .grants = request->grants};
    system_plan_folders(out, settings->read_scope);
    plan_grants(&view, settings->read_scope);
    system_plan_names(out);

    bool planned =
        plan_locks(&view, request->ours, error) && list_all_hidden(&view, request->places, error);
    memory_strings_sort(
        &view.hidden); /* outer paths first, which makes inner ones invisible already */
    for (size_t i = 0; planned && i < view.hidden.count; i++)
        planned = hide(&view, view.hidden.items[i], error);
    memory_strings_free(&view.homes);
    memory_strings_free(&view.hidden);
    return planned && (!request->mask_sockets || mask_sockets(out, error));
}
