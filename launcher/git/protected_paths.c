#include "launcher/git/protected_paths.h"

#include "common/text.h"
#include "launcher/git/config.h"

#include <dirent.h>

/* A step is a file read or a folder listed. Each submodule takes about ten. */
enum { MAX_STEPS = 20000, MAX_INCLUDE_DEPTH = 10 };

struct walk {
    struct protected_paths *protected;
    const char *home;
    size_t steps;
    struct strings worktrees;  /* the roots of working trees */
    struct strings hook_paths; /* values of core.hooksPath, which are relative to each worktree */
};

struct config_file {
    struct walk *walk;
    const char *folder;
    unsigned depth;
};

static void add_path(struct walk *walk, enum protected_kind kind, const char *path)
{
    struct protected_paths *protected = walk->protected;
    struct protected_path item = {memory_string(path), kind, NULL};
    if (kind == PROTECTED_CONFIG || kind == PROTECTED_HOOKS) {
        item.repository = memory_string(path);
        path_go_up(item.repository);
    }
    MEMORY_APPEND(protected->items, protected->count, item);
    memory_strings_add(&protected->paths, path);
}

static void add(struct walk *walk, enum protected_kind kind, const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    add_path(walk, kind, path);
}

/* Counts one step, and tells whether the walk is still within its limit. */
static bool take_step(struct walk *walk)
{
    return ++walk->steps < MAX_STEPS;
}

static char *full_path(const struct walk *walk, const char *folder, const char *value)
{
    if (text_starts_with(value, "~/"))
        return path_join(walk->home, value + 2);
    if (*value == '/')
        return memory_string(value);
    return path_join(folder, value);
}

static struct strings list_entries(struct walk *walk, const char *folder, const char *name,
                                   unsigned char type)
{
    struct strings paths = {0};
    if (!take_step(walk))
        return paths;
    AUTO_FREE char *whole = path_join(folder, name);
    DIR *listing = opendir(whole);
    if (!listing)
        return paths;
    while (paths.count < MAX_STEPS) {
        const struct dirent *entry = readdir(listing);
        if (!entry)
            break;
        AUTO_FREE char *path = path_join(whole, entry->d_name);
        if ((entry->d_type == type || entry->d_type == DT_UNKNOWN) &&
            strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            memory_strings_add(&paths, path);
    }
    walk->steps += paths.count;
    closedir(listing);
    return paths;
}

/* Also protects each symlinked hook, since a hook often links to a script in the working tree. */
static void add_hooks(struct walk *walk, enum protected_kind kind, const char *folder,
                      const char *name)
{
    add(walk, kind, folder, name);
    AUTO_STRINGS struct strings links = list_entries(walk, folder, name, DT_LNK);
    for (size_t i = 0; i < links.count; i++)
        add_path(walk, PROTECTED_SCRIPT, links.items[i]);
}

static void add_config(struct walk *walk, enum protected_kind kind, const char *path,
                       unsigned depth);

/* A conditional include is always followed, because its condition may become true later. */
static void on_key(const char *key, const char *value, void *context)
{
    const struct config_file *file = context;
    struct walk *walk = file->walk;
    AUTO_FREE char *path = full_path(walk, file->folder, value);
    if (strcmp(key, "include.path") == 0 || strcmp(key, "includeif.path") == 0) {
        add_config(walk, PROTECTED_INCLUDE, path, file->depth + 1);
    } else if (strcmp(key, "core.hookspath") == 0) {
        if (!*value || memory_strings_have(&walk->hook_paths, value))
            return;
        if (take_step(walk))
            memory_strings_add(&walk->hook_paths, value);
    } else if (strcmp(key, "core.worktree") == 0) {
        if (take_step(walk))
            memory_strings_add(&walk->worktrees, path);
    } else if (strcmp(key, "push.default") == 0) {
        walk->protected->sets_push_default = strcmp(value, "simple") != 0;
    }
}

static void add_config(struct walk *walk, enum protected_kind kind, const char *path,
                       unsigned depth)
{
    if (depth > MAX_INCLUDE_DEPTH)
        return;
    if (!take_step(walk))
        return;
    add_path(walk, kind, path);
    AUTO_FREE char *folder = memory_string(path);
    path_go_up(folder);
    git_config_visit(path, on_key, &(struct config_file){walk, folder, depth});
}

static void add_config_in(struct walk *walk, enum protected_kind kind, const char *folder,
                          const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    add_config(walk, kind, path, 0);
}

static void add_repository(struct walk *walk, const char *folder);

/* A submodule's name may have slashes, so its repository lies at any depth. */
static void add_modules(struct walk *walk, const char *folder, const char *name)
{
    AUTO_STRINGS struct strings folders = list_entries(walk, folder, name, DT_DIR);
    for (size_t i = 0; i < folders.count; i++) {
        AUTO_FREE char *config = path_join(folders.items[i], "config");
        struct stat status;
        const bool has_config = stat(config, &status) == 0;
        if (has_config && S_ISREG(status.st_mode))
            add_repository(walk, folders.items[i]);
        else
            add_modules(walk, folder, folders.items[i] + strlen(folder) + 1);
    }
}

static void add_repository(struct walk *walk, const char *folder)
{
    add_config_in(walk, PROTECTED_CONFIG, folder, "config");
    add_config_in(walk, PROTECTED_CONFIG, folder, "config.worktree");
    add(walk, PROTECTED_POINTER, folder, "commondir");
    add_hooks(walk, PROTECTED_HOOKS, folder, "hooks");
    add_modules(walk, folder, "modules");
    AUTO_STRINGS struct strings entries = list_entries(walk, folder, "worktrees", DT_DIR);
    for (size_t i = 0; i < entries.count; i++) {
        const char *entry = entries.items[i];
        add_config_in(walk, PROTECTED_CONFIG, entry, "config.worktree");
        add(walk, PROTECTED_POINTER, entry, "commondir");
        add(walk, PROTECTED_POINTER, entry, "gitdir");
        add_modules(walk, entry, "modules");
        AUTO_PATH struct path git = {0};
        if (!checkout_read_path_file(entry, "gitdir", "", &git))
            continue;
        if (path_go_up(git.text))
            memory_strings_add(&walk->worktrees, git.text);
    }
}

static void add_worktree(struct walk *walk, const char *tree)
{
    AUTO_FREE char *git = path_join(tree, ".git");
    struct stat status;
    const bool has_git = lstat(git, &status) == 0;
    if (has_git && S_ISREG(status.st_mode))
        add(walk, PROTECTED_POINTER, tree, ".git");
    for (size_t i = 0; i < walk->hook_paths.count && walk->steps < MAX_STEPS; i++) {
        AUTO_FREE char *hooks = full_path(walk, tree, walk->hook_paths.items[i]);
        /* The hooks in husky's `_` folder only call the scripts in its parent folder. */
        if (text_ends_with(hooks, "/_"))
            path_go_up(hooks);
        add_hooks(walk, PROTECTED_SCRIPT, "/", hooks + 1);
    }
}

/*
 * A repository that failed the checks of checkout_at() gets no grant, but may still lie in a
 * writable folder, so its files need protection too.
 */
static char *find_repository(const struct checkout *checkout)
{
    if (checkout->repository)
        return memory_string(checkout->repository);
    AUTO_PATH struct path git_dir = {0};
    if (checkout_read_path_file(checkout->root, ".git", "gitdir: ", &git_dir))
        return memory_string(git_dir.text);
    return path_join(checkout->root, ".git");
}

bool protected_paths_add(struct protected_paths *protected, const struct checkout *checkout,
                         const struct xdg_dirs *xdg, struct error *error)
{
    if (!checkout->root)
        return true;
    struct walk walk = {.protected = protected, .home = xdg->home};
    add_config(&walk, PROTECTED_INCLUDE, "/etc/gitconfig", 0);
    add_config_in(&walk, PROTECTED_INCLUDE, xdg->config_home, "git/config");
    add_config_in(&walk, PROTECTED_INCLUDE, xdg->home, ".gitconfig");
    memory_strings_add(&walk.worktrees, checkout->root);

    AUTO_FREE char *repository = find_repository(checkout);
    add_repository(&walk, repository);
    for (size_t i = 0; i < walk.worktrees.count; i++)
        add_worktree(&walk, walk.worktrees.items[i]);
    memory_strings_free(&walk.worktrees);
    memory_strings_free(&walk.hook_paths);
    if (walk.steps >= MAX_STEPS)
        return error_set(
            error, "the repository of %s has too many submodules, worktrees or includes to protect",
            checkout->root);
    return true;
}

void protected_paths_free(struct protected_paths *protected)
{
    for (size_t i = 0; i < protected->count; i++) {
        free(protected->items[i].path);
        free(protected->items[i].repository);
    }
    free(protected->items);
    memory_strings_free(&protected->paths);
    *protected = (struct protected_paths){0};
}
