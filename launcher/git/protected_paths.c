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
    struct strings worktrees;  /* the tops of working trees */
    struct strings hook_paths; /* values of core.hooksPath, each relative to any of those */
};

struct config_file {
    struct walk *walk;
    const char *folder;
    unsigned depth;
};

static void add(struct walk *walk, const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    memory_strings_add(&walk->protected->paths, path);
}

static char *full_path(const struct walk *walk, const char *folder, const char *value)
{
    return text_starts_with(value, "~/") ? path_join(walk->home, value + 2)
           : *value == '/'               ? memory_string(value)
                                         : path_join(folder, value);
}

static struct strings list_entries(struct walk *walk, const char *folder, const char *name,
                                   unsigned char type)
{
    struct strings paths = {0};
    AUTO_FREE char *whole = path_join(folder, name);
    DIR *listing = ++walk->steps < MAX_STEPS ? opendir(whole) : NULL;
    for (const struct dirent *entry;
         listing && paths.count < MAX_STEPS && (entry = readdir(listing));) {
        AUTO_FREE char *path = path_join(whole, entry->d_name);
        if ((entry->d_type == type || entry->d_type == DT_UNKNOWN) &&
            strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            memory_strings_add(&paths, path);
    }
    walk->steps += paths.count;
    if (listing)
        closedir(listing);
    return paths;
}

/* A hook is often a link to a script in the working tree. */
static void add_hooks(struct walk *walk, const char *folder, const char *name)
{
    add(walk, folder, name);
    AUTO_STRINGS struct strings links = list_entries(walk, folder, name, DT_LNK);
    for (size_t i = 0; i < links.count; i++)
        memory_strings_add(&walk->protected->paths, links.items[i]);
}

static void add_config(struct walk *walk, const char *path, unsigned depth);

/* A conditional include counts whatever its condition, which may come true later. */
static void on_key(const char *key, const char *value, void *context)
{
    const struct config_file *file = context;
    struct walk *walk = file->walk;
    AUTO_FREE char *path = full_path(walk, file->folder, value);
    if (strcmp(key, "include.path") == 0 || strcmp(key, "includeif.path") == 0)
        add_config(walk, path, file->depth + 1);
    else if (strcmp(key, "core.hookspath") == 0 && *value &&
             !memory_strings_have(&walk->hook_paths, value) && ++walk->steps < MAX_STEPS)
        memory_strings_add(&walk->hook_paths, value);
    else if (strcmp(key, "core.worktree") == 0 && ++walk->steps < MAX_STEPS)
        memory_strings_add(&walk->worktrees, path);
    else if (strcmp(key, "push.default") == 0)
        walk->protected->sets_push_default = strcmp(value, "simple") != 0;
}

static void add_config(struct walk *walk, const char *path, unsigned depth)
{
    if (depth > MAX_INCLUDE_DEPTH || ++walk->steps >= MAX_STEPS)
        return;
    memory_strings_add(&walk->protected->paths, path);
    AUTO_FREE char *folder = memory_string(path);
    path_go_up(folder);
    git_config_visit(path, on_key, &(struct config_file){walk, folder, depth});
}

static void add_config_in(struct walk *walk, const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    add_config(walk, path, 0);
}

static void add_repository(struct walk *walk, const char *folder);

/* A submodule's name may have slashes, so its repository lies at any depth. */
static void add_modules(struct walk *walk, const char *folder, const char *name)
{
    AUTO_STRINGS struct strings folders = list_entries(walk, folder, name, DT_DIR);
    for (size_t i = 0; i < folders.count; i++) {
        AUTO_FREE char *config = path_join(folders.items[i], "config");
        struct stat status;
        if (stat(config, &status) == 0 && S_ISREG(status.st_mode))
            add_repository(walk, folders.items[i]);
        else
            add_modules(walk, folder, folders.items[i] + strlen(folder) + 1);
    }
}

static void add_repository(struct walk *walk, const char *folder)
{
    add_config_in(walk, folder, "config");
    add_config_in(walk, folder, "config.worktree");
    add(walk, folder, "commondir");
    add_hooks(walk, folder, "hooks");
    add_modules(walk, folder, "modules");
    AUTO_STRINGS struct strings entries = list_entries(walk, folder, "worktrees", DT_DIR);
    for (size_t i = 0; i < entries.count; i++) {
        const char *entry = entries.items[i];
        add_config_in(walk, entry, "config.worktree");
        add(walk, entry, "commondir");
        add(walk, entry, "gitdir");
        add_modules(walk, entry, "modules");
        AUTO_PATH struct path git = {0};
        if (checkout_read_path_file(entry, "gitdir", "", &git) && path_go_up(git.text))
            memory_strings_add(&walk->worktrees, git.text);
    }
}

static void add_worktree(struct walk *walk, const char *tree)
{
    AUTO_FREE char *git = path_join(tree, ".git");
    struct stat status;
    if (lstat(git, &status) == 0 && S_ISREG(status.st_mode))
        add(walk, tree, ".git");
    for (size_t i = 0; i < walk->hook_paths.count && walk->steps < MAX_STEPS; i++) {
        AUTO_FREE char *hooks = full_path(walk, tree, walk->hook_paths.items[i]);
        if (text_ends_with(hooks, "/_")) /* husky's only call the scripts in the folder above */
            path_go_up(hooks);
        add_hooks(walk, "/", hooks + 1);
    }
}

bool protected_paths_add(struct protected_paths *protected, const struct checkout *checkout,
                         const struct xdg_dirs *xdg, struct error *error)
{
    if (!checkout->root)
        return true;
    struct walk walk = {.protected = protected, .home = xdg->home};
    add_config(&walk, "/etc/gitconfig", 0);
    add_config_in(&walk, xdg->config_home, "git/config");
    add_config_in(&walk, xdg->home, ".gitconfig");
    memory_strings_add(&walk.worktrees, checkout->root);

    /* A repository that we would not grant may lie in a writable tree all the same. */
    AUTO_PATH struct path git_dir = {0};
    AUTO_FREE char *git = path_join(checkout->root, ".git");
    add_repository(&walk, checkout->repository ? checkout->repository
                          : checkout_read_path_file(checkout->root, ".git", "gitdir: ", &git_dir)
                              ? git_dir.text
                              : git);
    for (size_t i = 0; i < walk.worktrees.count; i++)
        add_worktree(&walk, walk.worktrees.items[i]);
    memory_strings_free(&walk.worktrees);
    memory_strings_free(&walk.hook_paths);
    return walk.steps < MAX_STEPS ||
           error_set(
               error,
               "the repository of %s has too many submodules, worktrees or includes to protect",
               checkout->root);
}
