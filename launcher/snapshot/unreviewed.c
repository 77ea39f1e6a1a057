#include "launcher/snapshot/unreviewed.h"

#include "launcher/git/index.h"
#include "launcher/snapshot/compare.h"

enum { MID_RUN, BEFORE, REVIEWED, SIDES };

/* The files and folders of a git folder that hold only data. */
static const char *const DATA_FILES[] = {"HEAD",           "ORIG_HEAD",   "FETCH_HEAD",
                                         "COMMIT_EDITMSG", "packed-refs", "index"};
static const char *const DATA_FOLDERS[] = {"objects", "refs", "logs", "lfs"};

struct filter {
    struct store *store;
    const struct snapshot_run *run;
    struct strings *replaced;
    struct error *error;
};

/* What is known of the folder that holds a path. */
struct context {
    protect_cover cover;
    bool is_in_git_folder;
    bool is_in_git_data;
    bool was_reviewed; /* The review skips a git folder that was no repository at the time. */
};

static bool is_among(const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(name, names[i]) == 0)
            return true;
    }
    return false;
}

static bool is_safe_index(const struct filter *filter, const struct tree_entry *file)
{
    AUTO_GIT_INDEX struct git_index index = {0};
    if (!objects_read(filter->store, &file->id, GIT_INDEX_MAX_FILE, &index.file, NULL))
        return false;
    if (!git_index_parse(&index, NULL))
        return false;
    for (size_t i = 0; i < index.count; i++) {
        if (git_index_leaves_the_tree(reader_of(index.entries[i].path)))
            return false;
    }
    return !index.is_split;
}

static bool is_obeyed(const struct filter *filter, struct context context,
                      const struct tree_entry *entry)
{
    if (context.cover || strcmp(entry->name, ".git") == 0)
        return true;
    if (!context.is_in_git_folder)
        return false;
    if (entry->kind != TREE_FILE)
        return true;
    if (context.is_in_git_data)
        return false;
    if (strcmp(entry->name, "index") == 0)
        return !is_safe_index(filter, entry);
    return !is_among(entry->name, DATA_FILES, COUNT_OF(DATA_FILES));
}

static bool filter_folder(const struct filter *filter, const char *path, struct context context,
                          const struct tree_entry *const folders[SIDES], struct tree_entry *out);

static void keep(struct tree *tree, const struct tree_entry *entry)
{
    if (!entry)
        return;
    MEMORY_APPEND(tree->entries, tree->count, *entry);
    tree->entries[tree->count - 1].name = memory_string(entry->name);
}

static bool filter_entry(const struct filter *filter, const char *path, struct context context,
                         const struct tree_entry *const entries[SIDES], struct tree *out)
{
    const struct tree_entry *entry = entries[MID_RUN];
    const bool is_folder = tree_is_folder(entry ? entry : entries[BEFORE]);
    context.cover = protect_rules_cover(&filter->run->protect, path, is_folder);
    if (tree_is_folder(entry) && !tree_identical(entry, entries[BEFORE])) {
        context.is_in_git_data |=
            context.is_in_git_folder && is_among(entry->name, DATA_FOLDERS, COUNT_OF(DATA_FOLDERS));
        keep(out, entry);
        return filter_folder(filter, path, context, entries, &out->entries[out->count - 1]);
    }
    const bool is_known = tree_same_entry(entry, entries[BEFORE]) ||
                          (context.was_reviewed && tree_same_entry(entry, entries[REVIEWED]));
    /* A missing file can matter as much as a new one: it may have held a guard. */
    if (is_known || !(entry ? is_obeyed(filter, context, entry) : context.cover != 0)) {
        keep(out, entry);
        return true;
    }
    keep(out, entries[BEFORE]);
    memory_strings_add(filter->replaced, path);
    return true;
}

static bool filter_entries(const struct filter *filter, const char *path, struct context context,
                           const struct tree trees[SIDES], struct tree *out)
{
    const struct tree *own = &trees[MID_RUN];
    const bool is_repository = tree_is_repository(own);
    if (is_repository || (*path && compare_is_git_folder(filter->run->repository, path))) {
        context.is_in_git_folder = true;
        context.is_in_git_data = false;
        context.was_reviewed = tree_is_repository(&trees[REVIEWED]);
    }
    size_t positions[SIDES] = {0};
    const struct tree_entry *entries[SIDES];
    for (const char *name; (name = tree_next_name(trees, SIDES, positions, entries));) {
        AUTO_FREE char *child = compare_child_path(path, name);
        if (!filter_entry(filter, child, context, entries, out))
            return false;
    }
    return true;
}

static bool filter_folder(const struct filter *filter, const char *path, struct context context,
                          const struct tree_entry *const folders[SIDES], struct tree_entry *out)
{
    struct tree trees[SIDES] = {0};
    AUTO_TREE struct tree filtered = {0};
    bool succeeded = true;
    for (size_t side = 0; side < SIDES && succeeded; side++)
        succeeded = tree_read(filter->store, folders[side], &trees[side], filter->error);
    if (succeeded)
        succeeded = filter_entries(filter, path, context, trees, &filtered);
    if (succeeded)
        succeeded = tree_write(filter->store, &filtered, &out->id, filter->error);
    for (size_t side = 0; side < SIDES; side++)
        tree_free(&trees[side]);
    return succeeded;
}

bool unreviewed_replace(struct store *store, const struct unreviewed_request *request,
                        struct tree_entry *top, struct strings *replaced, struct error *error)
{
    const struct filter filter = {store, request->run, replaced, error};
    const struct tree_entry *const tops[SIDES] = {top, request->before, request->reviewed};
    return filter_folder(&filter, "", (struct context){.was_reviewed = true}, tops, top);
}
