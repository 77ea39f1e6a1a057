#include "launcher/view/grants.h"

#include <string.h>

const char *grants_workspace(const struct grants *grants)
{
    return grants->writable.items[0].text;
}

const struct path *grants_writable_tree(const struct grants *grants, const char *path)
{
    const struct path *outermost = NULL;
    for (size_t i = 0; i < grants->writable.count; i++) {
        const struct path *tree = &grants->writable.items[i];
        if (path_within(outermost ? outermost->text : path, tree->text))
            outermost = tree;
    }
    return outermost;
}

/* A link that the command could have planted must not choose what is lifted. */
static bool names(const struct grants *grants, const struct path *grant, const char *path)
{
    bool found = strcmp(grant->text, path) == 0;
    for (size_t i = 0; i < grant->links.count; i++) {
        if (grants_writable_tree(grants, grant->links.items[i]))
            return false;
        found |= strcmp(grant->links.items[i], path) == 0;
    }
    return found;
}

bool grants_lift(const struct grants *grants, const char *path, bool by_read)
{
    for (size_t i = 1; i < grants->writable.count; i++) {
        if (names(grants, &grants->writable.items[i], path))
            return true;
    }
    for (size_t i = 0; by_read && i < grants->read.count; i++) {
        if (names(grants, &grants->read.items[i], path))
            return true;
    }
    return false;
}

static bool check_links(const struct grants *grants, const char *option, const struct path *path,
                        struct error *error)
{
    for (size_t i = 0; i < path->links.count; i++) {
        const struct path *tree = grants_writable_tree(grants, path->links.items[i]);
        if (tree && !path_within(path->text, tree->text))
            return error_set(error,
                             "%s: the link %s leads out of a writable folder, and an earlier run "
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
    return resolve(grants, option, text, out, error) && check_links(grants, option, out, error);
}

static bool add(struct grants *grants, struct path_list *list, const char *option, const char *text,
                struct error *error)
{
    MEMORY_APPEND(list->items, list->count, (struct path){0});
    struct path *path = &list->items[list->count - 1];
    if (!(list == &grants->writable ? resolve : grants_resolve_path)(grants, option, text, path,
                                                                     error))
        return false;
    if (!path->exists && list != &grants->hide)
        return error_set(error, "%s %s: there is no such file or folder; make it first", option,
                         text);
    return true;
}

static bool add_all(struct grants *grants, struct path_list *list, const char *option,
                    const struct strings *texts, struct error *error)
{
    for (size_t i = 0; i < texts->count; i++) {
        if (!add(grants, list, option, texts->items[i], error))
            return false;
    }
    return true;
}

enum overlap { OVERLAP_AROUND, OVERLAP_ANY };

static bool touches(const struct path *tree, const struct path *kept, enum overlap overlap)
{
    for (size_t i = 0; i < kept->links.count; i++) {
        if (path_within(kept->links.items[i], tree->text))
            return true;
    }
    return path_within(kept->text, tree->text) ||
           (overlap == OVERLAP_ANY && path_within(tree->text, kept->text));
}

/* Refuses a writable tree that holds `text` or a link to it, or with OVERLAP_ANY lies inside it. */
static bool keep_out(const struct grants *grants, const char *text, const char *what,
                     enum overlap overlap, struct error *error)
{
    AUTO_PATH struct path kept = {0};
    if (!path_resolve(grants->folder, text, &kept, error))
        return false;
    for (size_t i = 0; i < grants->writable.count; i++) {
        const struct path *tree = &grants->writable.items[i];
        if (!touches(tree, &kept, overlap))
            continue;
        return error_set(
            error, "%s %s would let the command change %s (%s).\n%s",
            i == 0 ? "the workspace" : "--write", tree->text, what, text,
            i > 0 ? "Name a folder that does not hold it."
            : S_ISREG(kept.status.st_mode) && kept.exists
                ? "Move that file out of the workspace, or pass its rules with --allow."
                : "Change to a project's folder first, or name one with --workspace.");
    }
    return true;
}

static bool check_writable(const struct grants *grants, const struct settings *settings,
                           const struct places *places, struct error *error)
{
    if (!S_ISDIR(grants->writable.items[0].status.st_mode))
        return error_set(error, "--workspace %s: that is not a folder", settings->workspace);
    for (size_t i = 0; i < grants->writable.count; i++) {
        if (!check_links(grants, i ? "--write" : "--workspace", &grants->writable.items[i], error))
            return false;
    }
    return keep_out(grants, places->home, "your home folder", OVERLAP_AROUND, error) &&
           keep_out(grants, places->runtime, "your runtime folder", OVERLAP_AROUND, error) &&
           keep_out(grants, places->config, "sbx-net's settings", OVERLAP_ANY, error) &&
           keep_out(grants, places->state, "sbx-net's state", OVERLAP_ANY, error) &&
           keep_out(grants, places->logs, "sbx-net's logs", OVERLAP_ANY, error);
}

bool grants_keep_out_list(const struct grants *grants, const char *path, struct error *error)
{
    return keep_out(grants, path, "an allowlist", OVERLAP_AROUND, error);
}

bool grants_resolve(const struct settings *settings, const struct places *places,
                    struct grants *out, struct error *error)
{
    *out = (struct grants){.folder = getcwd(NULL, 0)};
    if (!out->folder)
        return error_set(error, "cannot find the current folder: %m");
    return path_resolve("/", places->home, &out->home, error) &&
           add(out, &out->writable, "--workspace", settings->workspace, error) &&
           add_all(out, &out->writable, "--write", &settings->write, error) &&
           check_writable(out, settings, places, error) &&
           add_all(out, &out->read, "--read", &settings->read, error) &&
           add_all(out, &out->readonly, "--readonly", &settings->readonly, error) &&
           add_all(out, &out->hide, "--hide", &settings->hide, error);
}

void grants_free(struct grants *grants)
{
    struct path_list *const lists[] = {&grants->writable, &grants->read, &grants->readonly,
                                       &grants->hide};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (size_t j = 0; j < lists[i]->count; j++)
            path_free(&lists[i]->items[j]);
        free(lists[i]->items);
    }
    path_free(&grants->home);
    free(grants->folder);
}
