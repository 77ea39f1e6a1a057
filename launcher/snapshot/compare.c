#include "launcher/snapshot/compare.h"

enum { OLD, NEW, SIDES };

struct walk {
    struct store *store;
    const struct strings *paths;
    const char *repository;
    struct differences *files;
    struct differences *git_folders; /* NULL to treat git folders as any other */
    struct error *error;
};

bool compare_selects(const struct strings *paths, const char *path)
{
    for (size_t i = 0; i < paths->count; i++) {
        if (path_within(path, paths->items[i]))
            return true;
    }
    return paths->count == 0;
}

bool compare_reaches(const struct strings *paths, const char *folder)
{
    for (size_t i = 0; i < paths->count; i++) {
        if (path_within(paths->items[i], folder))
            return true;
    }
    return compare_selects(paths, folder);
}

void compare_add(struct differences *list, const char *path, const struct tree_entry *old,
                 const struct tree_entry *new)
{
    struct difference difference = {.path = memory_string(path), .has_old = old, .has_new = new};
    if (old)
        difference.old = *old;
    if (new)
        difference.new = *new;
    difference.old.name = NULL;
    difference.new.name = NULL;
    MEMORY_APPEND(list->items, list->count, difference);
}

char *compare_child_path(const char *folder, const char *name)
{
    return *name == '/' ? memory_string(name) : path_join(folder, name);
}

static bool is_skipped(const struct tree_entry *entry)
{
    return entry && entry->kind == TREE_SKIPPED;
}

/* A folder that came or went is listed only if it is empty, as its content stands for it. */
static void add_own_difference(const struct walk *walk, const char *path,
                               const struct tree_entry *const entries[SIDES],
                               const struct tree trees[SIDES])
{
    if (tree_same_entry(entries[OLD], entries[NEW]))
        return;
    if (tree_is_folder(entries[OLD]) == tree_is_folder(entries[NEW]) && entries[OLD] &&
        entries[NEW]) {
        compare_add(walk->files, path, entries[OLD], entries[NEW]);
        return;
    }
    if (entries[OLD] && trees[OLD].count == 0)
        compare_add(walk->files, path, entries[OLD], NULL);
    if (entries[NEW] && trees[NEW].count == 0)
        compare_add(walk->files, path, NULL, entries[NEW]);
}

static bool visit(const struct walk *walk, const char *path, const struct tree_entry *old,
                  const struct tree_entry *new);

static bool visit_children(const struct walk *walk, const char *path,
                           const struct tree trees[SIDES])
{
    size_t positions[SIDES] = {0};
    const struct tree_entry *children[SIDES];
    for (const char *name; (name = tree_next_name(trees, SIDES, positions, children));) {
        if (tree_identical(children[OLD], children[NEW]))
            continue;
        AUTO_FREE char *child = compare_child_path(path, name);
        if (!visit(walk, child, children[OLD], children[NEW]))
            return false;
    }
    return true;
}

static void visit_git_folder(const struct walk *walk, const char *path,
                             const struct tree_entry *old, const struct tree_entry *new)
{
    if (old && !tree_is_folder(old))
        compare_add(walk->files, path, old, NULL);
    if (new && !tree_is_folder(new))
        compare_add(walk->files, path, NULL, new);
    compare_add(walk->git_folders, path, tree_is_folder(old) ? old : NULL,
                tree_is_folder(new) ? new : NULL);
}

static bool enter(const struct walk *walk, const char *path, const struct tree_entry *old,
                  const struct tree_entry *new, bool lists_itself)
{
    struct tree trees[SIDES] = {0};
    bool succeeded = tree_read(walk->store, old, &trees[OLD], walk->error);
    if (succeeded)
        succeeded = tree_read(walk->store, new, &trees[NEW], walk->error);
    if (succeeded && lists_itself)
        add_own_difference(walk, path, (const struct tree_entry *[]){old, new}, trees);
    if (succeeded)
        succeeded = visit_children(walk, path, trees);
    tree_free(&trees[OLD]);
    tree_free(&trees[NEW]);
    return succeeded;
}

/* What a snapshot covered and the next could not, such as a file made huge, counts as deleted. */
static bool visit(const struct walk *walk, const char *path, const struct tree_entry *old,
                  const struct tree_entry *new)
{
    if (is_skipped(old) || !compare_reaches(walk->paths, path))
        return true;
    if (is_skipped(new))
        new = NULL;
    const bool is_selected = compare_selects(walk->paths, path);
    const bool has_folder = tree_is_folder(old) || tree_is_folder(new);
    if (!walk->git_folders || !has_folder || !is_selected ||
        !compare_is_git_folder(walk->repository, path))
        return enter(walk, path, old, new, is_selected);
    visit_git_folder(walk, path, old, new);
    return true;
}

bool compare_is_git_folder(const char *repository, const char *path)
{
    return strcmp(basename(path), ".git") == 0 || strcmp(path, repository) == 0;
}

bool compare_snapshots(struct store *store, const struct snapshot_run *run,
                       const struct snapshot *old, const struct snapshot *new,
                       const struct strings *paths, struct comparison *out, struct error *error)
{
    const struct walk walk = {store, paths, run->repository, &out->files, &out->git_folders, error};
    return enter(&walk, "", &old->top, &new->top, false);
}

bool compare_folders(struct store *store, const char *path, const struct tree_entry *old,
                     const struct tree_entry *new, struct differences *out, struct error *error)
{
    const struct walk walk = {store, &(struct strings){0}, "", out, NULL, error};
    return enter(&walk, path, old, new, false);
}

static bool list_skipped(struct store *store, const char *path, const struct tree_entry *folder,
                         struct differences *out, struct error *error)
{
    AUTO_TREE struct tree tree = {0};
    if (!tree_read(store, folder, &tree, error))
        return false;
    for (size_t i = 0; i < tree.count; i++) {
        const struct tree_entry *entry = &tree.entries[i];
        if (entry->skip == SKIP_NONE && !entry->has_skipped)
            continue;
        AUTO_FREE char *child = compare_child_path(path, entry->name);
        if (entry->skip != SKIP_NONE)
            compare_add(out, child, NULL, entry);
        if (!entry->has_skipped)
            continue;
        if (!list_skipped(store, child, entry, out, error))
            return false;
    }
    return true;
}

bool compare_list_skipped(struct store *store, const struct snapshot *snapshot,
                          struct differences *out, struct error *error)
{
    return list_skipped(store, "", &snapshot->top, out, error);
}

struct change_counts compare_count(const struct differences *differences)
{
    struct change_counts counts = {0};
    for (size_t i = 0; i < differences->count; i++) {
        const struct difference *difference = &differences->items[i];
        counts.added += !difference->has_old;
        counts.deleted += !difference->has_new;
        counts.modified += difference->has_old && difference->has_new;
    }
    return counts;
}

void compare_free_differences(struct differences *differences)
{
    for (size_t i = 0; i < differences->count; i++)
        free(differences->items[i].path);
    free(differences->items);
    *differences = (struct differences){0};
}

void compare_free(struct comparison *comparison)
{
    compare_free_differences(&comparison->files);
    compare_free_differences(&comparison->git_folders);
}
