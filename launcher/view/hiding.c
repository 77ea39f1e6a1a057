#include "launcher/view/hiding.h"

#include "launcher/view/locks.h"
#include "launcher/view/secrets.h"
#include "launcher/view/system.h"

struct hiding {
    struct plan *plan;
    const struct grants *grants;
    struct strings homes;
    struct strings hidden;
};

/* Lists a path's target and, if it is itself a link outside writable trees, that link. */
static void list_hidden(struct hiding *hiding, const struct path *path, const char *name)
{
    if (grants_lift(hiding->grants, path->text, true))
        return;
    locks_pin_links(hiding->grants, path, hiding->plan);
    memory_strings_add(&hiding->hidden, path->text);
    for (size_t i = 0; name && i < path->links.count; i++) {
        const char *link = path->links.items[i];
        if (strcmp(basename(link), basename(name)) == 0 &&
            !grants_writable_tree(hiding->grants, link) && !plan_ground_at(hiding->plan, link))
            memory_strings_add(&hiding->hidden, link);
    }
}

static bool list_secrets(struct hiding *hiding, const char *parent, const char *folder,
                         const char *const *names, struct error *error)
{
    AUTO_PATH struct path base = {0};
    if (!path_resolve(parent, folder, &base, error))
        return false;
    for (const char *const *name = names; *name; name++) {
        AUTO_PATH struct path path = {0};
        /* A link that goes in circles leads to no secret. */
        if (path_resolve(base.text, *name, &path, error))
            list_hidden(hiding, &path, *name);
        else if (errno != ELOOP && errno != ENOENT)
            return false;
    }
    return true;
}

static bool list_home(struct hiding *hiding, const char *home, struct error *error)
{
    AUTO_PATH struct path path = {0};
    if (!path_resolve("/", home, &path, error))
        return false;
    if (!path.exists)
        return true;
    memory_strings_add(&hiding->homes, path.text);
    return list_secrets(hiding, path.text, ".", SECRETS_IN_HOME, error) &&
           list_secrets(hiding, path.text, ".config", SECRETS_IN_CONFIG, error) &&
           list_secrets(hiding, path.text, ".local/share", SECRETS_IN_DATA, error);
}

static bool is_default(const struct places *places, const char *folder, const char *name)
{
    AUTO_FREE char *usual = path_join(places->home, name);
    return strcmp(folder, usual) == 0;
}

static bool list_all_hidden(struct hiding *hiding, const struct places *places, struct error *error)
{
    const struct settings *settings = &hiding->grants->layers->settings;
    GRANTS_EACH(grant, &hiding->grants->hide) {
        const struct path *path = &grant->path;
        if (!path->exists && grant->line->layer == LAYER_OPTION &&
            grants_writable_tree(hiding->grants, path->text))
            error_report(
                "--hide %s: it does not exist yet. If it appears, it can be read for up to "
                "a second.",
                path->text);
        list_hidden(hiding, path, NULL);
    }
    /* These can hold a proxy's password, or values of variables. */
    for (size_t i = 0; i < settings->files.count; i++) {
        AUTO_PATH struct path path = {0};
        if (path_resolve(hiding->grants->folder, settings->files.items[i], &path, NULL) &&
            path.exists && S_ISREG(path.status.st_mode))
            list_hidden(hiding, &path, NULL);
    }
    /* ssh, for one, goes by the user database whatever HOME says. */
    return list_home(hiding, places->home, error) &&
           (!places->account_home || list_home(hiding, places->account_home, error)) &&
           (is_default(places, places->config_home, ".config") ||
            list_secrets(hiding, "/", places->config_home, SECRETS_IN_CONFIG, error)) &&
           (is_default(places, places->data_home, ".local/share") ||
            list_secrets(hiding, "/", places->data_home, SECRETS_IN_DATA, error)) &&
           list_secrets(hiding, "/", ".",
                        (const char *[]){places->config, places->state, places->runtime, NULL},
                        error);
}

static bool is_in_a_home(const struct hiding *hiding, const char *path)
{
    for (size_t i = 0; i < hiding->homes.count; i++) {
        if (path_within(path, hiding->homes.items[i]))
            return true;
    }
    return false;
}

/* In a home, every folder up to the path is mirrored, so the host may replace any of them. */
static void mirror_above(const struct hiding *hiding, const char *path)
{
    AUTO_FREE char *above = memory_string(path);
    for (bool mirrored = false; path_go_up(above);) {
        const struct node *ground = plan_ground_at(hiding->plan, above);
        if ((ground && ground->kind == NODE_MIRROR) || (mirrored && !is_in_a_home(hiding, above)) ||
            !plan_is_visible(hiding->plan, above))
            break;
        struct path folder = {.text = above};
        if (lstat(above, &folder.status) == 0 && S_ISDIR(folder.status.st_mode)) {
            plan_add_source(hiding->plan, NODE_MIRROR, &folder);
            mirrored = true;
        }
    }
}

static bool check_grants_inside(const struct hiding *hiding, const struct grant_list *list,
                                const char *hidden, struct error *error)
{
    GRANTS_EACH(grant, list) {
        if (path_within(grant->path.text, hidden) &&
            (grants_writable_tree(hiding->grants, hidden) ||
             grant == hiding->grants->writable.items))
            return error_set(
                error, "%s lies inside %s, which is hidden.\nTo show all of that, add: --read %s",
                grant->path.text, hidden, hidden);
    }
    return true;
}

static bool hide(const struct hiding *hiding, const char *path, struct error *error)
{
    const struct node *ground = plan_ground_at(hiding->plan, path);
    if (!plan_is_visible(hiding->plan, path))
        return true;
    if (!check_grants_inside(hiding, &hiding->grants->writable, path, error) ||
        !check_grants_inside(hiding, &hiding->grants->read, path, error))
        return false;
    if (grants_writable_tree(hiding->grants, path)) {
        plan_add_guard(hiding->plan, NODE_MASK, path);
    } else if (!ground || ground->kind != NODE_LINK) {
        plan_add(hiding->plan, NODE_ABSENT, path, NULL);
        mirror_above(hiding, path);
    }
    return true;
}

/* Only a mirror has room for one that the host lacks, and a state must not uncover a login. */
static void make_room_for_stores(const struct hiding *hiding)
{
    GRANTS_EACH(grant, &hiding->grants->stores) {
        if (!grants_writable_tree(hiding->grants, grant->path.text) &&
            (!grant->path.exists || strcmp(grant->line->key->name, "state") == 0))
            mirror_above(hiding, grant->path.text);
    }
}

bool hiding_plan(const struct grants *grants, struct plan *plan, struct error *error)
{
    struct hiding hiding = {.plan = plan, .grants = grants};
    bool planned = list_all_hidden(&hiding, &grants->layers->places, error);
    memory_strings_sort(
        &hiding.hidden); /* outer paths first, which makes inner ones invisible already */
    for (size_t i = 0; planned && i < hiding.hidden.count; i++)
        planned = hide(&hiding, hiding.hidden.items[i], error);
    make_room_for_stores(&hiding);
    memory_strings_free(&hiding.homes);
    memory_strings_free(&hiding.hidden);
    return planned;
}

bool hiding_plan_sockets(struct plan *plan, struct error *error)
{
    AUTO_STRINGS struct strings sockets = {0};
    if (!system_list_sockets(&sockets))
        return error_set(error, "cannot list this machine's Unix sockets: %m");
    for (size_t i = 0; i < sockets.count; i++) {
        AUTO_PATH struct path path = {0};
        if ((i == 0 || strcmp(sockets.items[i], sockets.items[i - 1]) != 0) &&
            path_resolve("/", sockets.items[i], &path, NULL) && path.exists &&
            S_ISSOCK(path.status.st_mode) && plan_is_visible(plan, path.text))
            plan_add_guard(plan, NODE_MASK, path.text);
    }
    return true;
}
