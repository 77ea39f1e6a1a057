#include "launcher/git/protected_paths.h"

#include "common/text.h"
#include "launcher/git/config.h"
#include "launcher/git/programs.h"

#include <ctype.h>
#include <dirent.h>
#include <pwd.h>

/* A step is a file read or a folder listed. Each submodule takes about ten. */
enum { MAX_STEPS = 20000, MAX_INCLUDE_DEPTH = 10 };

struct walk {
    struct protected_paths *protected;
    const char *home;
    const char *root;   /* of the checkout */
    const char *prefix; /* where git is installed */
    size_t steps;
    struct strings worktrees;       /* the roots of the checkout and its submodules */
    struct strings other_worktrees; /* the roots of the repository's other worktrees */
    struct strings hook_paths; /* values of core.hooksPath, which are relative to each worktree */
    struct strings programs;   /* likewise relative */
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

/* git's own prefix is the folder above the one that holds the program. */
static char *find_git_prefix(void)
{
    const char *search_path = getenv("PATH");
    for (struct reader rest = reader_of(search_path ? search_path : ""); rest.length > 0;) {
        const struct reader folder = reader_item(&rest, ':');
        AUTO_FREE char *program = memory_format("%.*s/git", (int)folder.length, folder.data);
        if (*program != '/' || access(program, X_OK) < 0)
            continue;
        char *prefix = realpath(program, NULL);
        if (!prefix)
            continue;
        path_go_up(prefix);
        path_go_up(prefix);
        return prefix;
    }
    return memory_string("/usr");
}

/* Expands a path as git does. The result is relative if the value is, or names an unknown user. */
static char *expand(const struct walk *walk, const char *value)
{
    static const char OPTIONAL[] = ":(optional)";
    static const char PREFIX[] = "%(prefix)/";
    if (text_starts_with(value, OPTIONAL))
        value += strlen(OPTIONAL);
    if (text_starts_with(value, PREFIX)) {
        value += strlen(PREFIX);
        return *value == '/' ? memory_string(value) : path_join(walk->prefix, value);
    }
    if (*value != '~')
        return memory_string(value);
    const char *rest = strchrnul(value, '/');
    if (rest == value + 1)
        return memory_format("%s%s", walk->home, rest);
    AUTO_FREE char *user = memory_format("%.*s", (int)(rest - value - 1), value + 1);
    const struct passwd *account = getpwnam(user);
    return account ? memory_format("%s%s", account->pw_dir, rest) : memory_string(value);
}

static char *full_path(const struct walk *walk, const char *folder, const char *value)
{
    AUTO_FREE char *expanded = expand(walk, value);
    if (*expanded == '/')
        return memory_string(expanded);
    return path_join(folder, text_starts_with(expanded, "./") ? expanded + 2 : expanded);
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

static void add_once(struct walk *walk, struct strings *list, const char *value)
{
    if (!*value || walk->steps >= MAX_STEPS || memory_strings_have(list, value))
        return;
    walk->steps++;
    memory_strings_add(list, value);
}

static void add_programs(struct walk *walk, const struct strings *programs)
{
    for (size_t i = 0; i < programs->count; i++)
        add_once(walk, &walk->programs, programs->items[i]);
}

/* A conditional include is always followed, because its condition may become true later. */
static void on_key(const char *key, const char *value, void *context)
{
    const struct config_file *file = context;
    struct walk *walk = file->walk;
    if (strcmp(key, "include.path") == 0 || git_config_key_is(key, "includeif.*.path")) {
        AUTO_FREE char *path = full_path(walk, file->folder, value);
        add_config(walk, PROTECTED_INCLUDE, path, file->depth + 1);
    } else if (strcmp(key, "core.hookspath") == 0) {
        add_once(walk, &walk->hook_paths, value);
    } else if (strcmp(key, "init.templatedir") == 0 && *value) {
        AUTO_FREE char *path = full_path(walk, walk->root, value);
        add_once(walk, &walk->protected->templates, path);
        add_path(walk, PROTECTED_INCLUDE, path);
        add_hooks(walk, PROTECTED_INCLUDE, path, "hooks");
    } else if (strcmp(key, "core.worktree") == 0) {
        AUTO_FREE char *path = full_path(walk, file->folder, value);
        AUTO_PATH struct path tree = {0};
        if (path_resolve("/", path, &tree, NULL))
            add_once(walk, &walk->worktrees, tree.text);
    } else if (strcmp(key, "push.default") == 0) {
        walk->protected->sets_push_default = strcmp(value, "simple") != 0;
    } else {
        AUTO_STRINGS struct strings programs = {0};
        git_programs_of_entry(key, value, &programs);
        add_programs(walk, &programs);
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

/*
 * Only the checkout's own entry in `worktrees` is listed. A mount on the files of another would
 * keep git from moving or removing that worktree.
 */
static void add_worktree_entry(struct walk *walk, const char *entry)
{
    AUTO_PATH struct path tree = {0};
    const bool has_tree = checkout_read_path_file(entry, "gitdir", "", &tree);
    if (has_tree)
        path_go_up(tree.text);
    if (has_tree && strcmp(tree.text, walk->root) == 0) {
        add_config_in(walk, PROTECTED_CONFIG, entry, "config.worktree");
        add(walk, PROTECTED_POINTER, entry, "commondir");
        add(walk, PROTECTED_POINTER, entry, "gitdir");
    } else {
        AUTO_FREE char *config = path_join(entry, "config.worktree");
        git_config_visit(config, on_key, &(struct config_file){walk, entry, 0});
        if (has_tree)
            memory_strings_add(&walk->other_worktrees, tree.text);
    }
    add_modules(walk, entry, "modules");
}

static void add_repository(struct walk *walk, const char *folder)
{
    add_config_in(walk, PROTECTED_CONFIG, folder, "config");
    add_config_in(walk, PROTECTED_CONFIG, folder, "config.worktree");
    add(walk, PROTECTED_POINTER, folder, "commondir");
    add_hooks(walk, PROTECTED_HOOKS, folder, "hooks");
    add_modules(walk, folder, "modules");
    AUTO_STRINGS struct strings entries = list_entries(walk, folder, "worktrees", DT_DIR);
    for (size_t i = 0; i < entries.count; i++)
        add_worktree_entry(walk, entries.items[i]);
}

/* `git submodule add` of an existing clone leaves its git folder in the working tree. */
static void on_submodule_key(const char *key, const char *value, void *context)
{
    const struct config_file *file = context;
    struct walk *walk = file->walk;
    if (!git_config_key_is(key, "submodule.*.path"))
        return;
    if (!take_step(walk))
        return;
    AUTO_FREE char *tree = path_join(file->folder, value);
    AUTO_FREE char *git = path_join(tree, ".git");
    AUTO_PATH struct path resolved = {0};
    if (!path_resolve("/", git, &resolved, NULL))
        return;
    if (!resolved.exists || !S_ISDIR(resolved.status.st_mode) || strcmp(resolved.text, git) != 0)
        return;
    add_once(walk, &walk->worktrees, tree);
    add_repository(walk, git);
}

static void add_worktree(struct walk *walk, const char *tree)
{
    AUTO_FREE char *git = path_join(tree, ".git");
    struct stat status;
    const bool has_git = lstat(git, &status) == 0;
    /* A mount on the file of a submodule would keep git from removing that submodule. */
    if (has_git && S_ISREG(status.st_mode) && strcmp(tree, walk->root) == 0)
        add(walk, PROTECTED_POINTER, tree, ".git");
    AUTO_FREE char *submodules = path_join(tree, ".gitmodules");
    git_config_visit(submodules, on_submodule_key, &(struct config_file){walk, tree, 0});
}

/* A path that does not depend on the tree is added only for the checkout's root. */
static bool applies_to(const struct walk *walk, const char *tree, const char *value)
{
    return strcmp(tree, walk->root) == 0 || !strchr("/~%", *value);
}

static void add_scripts(struct walk *walk, const char *tree)
{
    for (size_t i = 0; i < walk->hook_paths.count && walk->steps < MAX_STEPS; i++) {
        if (!applies_to(walk, tree, walk->hook_paths.items[i]))
            continue;
        AUTO_FREE char *hooks = full_path(walk, tree, walk->hook_paths.items[i]);
        /* The hooks in husky's `_` folder only call the scripts in its parent folder. */
        if (text_ends_with(hooks, "/_"))
            path_go_up(hooks);
        add_hooks(walk, PROTECTED_SCRIPT, "/", hooks + 1);
    }
    for (size_t i = 0; i < walk->programs.count && walk->steps < MAX_STEPS; i++) {
        if (!applies_to(walk, tree, walk->programs.items[i]))
            continue;
        walk->steps++;
        AUTO_FREE char *program = full_path(walk, tree, walk->programs.items[i]);
        struct stat status;
        const bool exists = stat(program, &status) == 0;
        if (!exists || S_ISREG(status.st_mode))
            add_path(walk, PROTECTED_SCRIPT, program);
    }
}

static void add_config_variables(struct walk *walk)
{
    for (size_t i = 0; walk->steps < MAX_STEPS; i++) {
        AUTO_FREE char *key_name = memory_format("GIT_CONFIG_KEY_%zu", i);
        AUTO_FREE char *value_name = memory_format("GIT_CONFIG_VALUE_%zu", i);
        const char *typed_key = getenv(key_name);
        const char *value = getenv(value_name);
        if (!typed_key || !value)
            return;
        AUTO_FREE char *key = memory_string(typed_key);
        for (char *c = key; *c; c++)
            *c = (char)tolower((unsigned char)*c);
        on_key(key, value, &(struct config_file){walk, walk->root, 0});
    }
}

/* The usual files count even if a variable replaces them, as another shell may not have it. */
static void add_user_settings(struct walk *walk, const struct xdg_dirs *xdg)
{
    add_config(walk, PROTECTED_INCLUDE, "/etc/gitconfig", 0);
    if (strcmp(walk->prefix, "/usr") != 0)
        add_config_in(walk, PROTECTED_INCLUDE, walk->prefix, "etc/gitconfig");
    add_config_in(walk, PROTECTED_INCLUDE, xdg->config_home, "git/config");
    add_config_in(walk, PROTECTED_INCLUDE, xdg->home, ".gitconfig");
    static const char *const VARIABLES[][2] = {
        {"GIT_CONFIG_SYSTEM", "include.path"},
        {"GIT_CONFIG_GLOBAL", "include.path"},
        {"GIT_TEMPLATE_DIR", "init.templatedir"},
    };
    for (size_t i = 0; i < COUNT_OF(VARIABLES); i++) {
        const char *value = getenv(VARIABLES[i][0]);
        if (value && *value && strcmp(value, "/dev/null") != 0)
            on_key(VARIABLES[i][1], value, &(struct config_file){walk, walk->root, 0});
    }
    add_config_variables(walk);
    AUTO_STRINGS struct strings programs = {0};
    for (const char *const *name = GIT_PROGRAM_VARIABLES; *name; name++) {
        const char *command = getenv(*name);
        if (command)
            git_programs_of_command(command, &programs);
    }
    add_programs(walk, &programs);
}

static char *find_git_folder(const char *tree)
{
    AUTO_PATH struct path git_dir = {0};
    if (checkout_read_path_file(tree, ".git", "gitdir: ", &git_dir))
        return memory_string(git_dir.text);
    return path_join(tree, ".git");
}

/*
 * A repository that failed the checks of checkout_at() gets no grant, but may still lie in a
 * writable folder, so its files need protection too.
 */
static char *find_repository(const struct checkout *checkout)
{
    return checkout->repository ? memory_string(checkout->repository)
                                : find_git_folder(checkout->root);
}

static void free_walk(struct walk *walk)
{
    memory_strings_free(&walk->worktrees);
    memory_strings_free(&walk->other_worktrees);
    memory_strings_free(&walk->hook_paths);
    memory_strings_free(&walk->programs);
}

bool protected_paths_add(struct protected_paths *protected, const struct checkout *checkout,
                         const struct xdg_dirs *xdg, struct error *error)
{
    AUTO_FREE char *prefix = find_git_prefix();
    struct walk walk = {
        .protected = protected,
        .home = xdg->home,
        .root = checkout->root ? checkout->root : "/",
        .prefix = prefix,
    };
    add_user_settings(&walk, xdg);
    memory_strings_add(&walk.worktrees, walk.root);
    if (checkout->root) {
        AUTO_FREE char *repository = find_repository(checkout);
        add_repository(&walk, repository);
        for (size_t i = 0; i < walk.worktrees.count; i++)
            add_worktree(&walk, walk.worktrees.items[i]);
    }
    if (checkout->is_linked) {
        AUTO_FREE char *main_worktree = checkout_main_worktree(checkout);
        memory_strings_add(&walk.other_worktrees, main_worktree);
    }
    memory_strings_add_all(&walk.worktrees, &walk.other_worktrees);
    for (size_t i = 0; i < walk.worktrees.count; i++)
        add_scripts(&walk, walk.worktrees.items[i]);
    free_walk(&walk);
    if (walk.steps >= MAX_STEPS)
        return error_set(
            error, "the repository of %s has too many submodules, worktrees or includes to protect",
            walk.root);
    return true;
}

struct strings protected_paths_tree_scripts(const char *tree, const struct xdg_dirs *xdg)
{
    AUTO_PROTECTED_PATHS struct protected_paths all = {0};
    AUTO_FREE char *prefix = find_git_prefix();
    struct walk walk = {.protected = &all, .home = xdg->home, .root = tree, .prefix = prefix};
    add_user_settings(&walk, xdg);
    AUTO_FREE char *folder = find_git_folder(tree);
    AUTO_PATH struct path common = {0};
    const bool is_linked = checkout_read_path_file(folder, "commondir", "", &common);
    add_config_in(&walk, PROTECTED_CONFIG, is_linked ? common.text : folder, "config");
    add_config_in(&walk, PROTECTED_CONFIG, folder, "config.worktree");
    add_scripts(&walk, tree);
    free_walk(&walk);
    struct strings scripts = {0};
    for (size_t i = 0; i < all.count; i++) {
        const char *path = all.items[i].path;
        if (all.items[i].kind == PROTECTED_SCRIPT && path_within(path, tree))
            memory_strings_add(&scripts, path + strlen(tree));
    }
    return scripts;
}

void protected_paths_free(struct protected_paths *protected)
{
    for (size_t i = 0; i < protected->count; i++) {
        free(protected->items[i].path);
        free(protected->items[i].repository);
    }
    free(protected->items);
    memory_strings_free(&protected->paths);
    memory_strings_free(&protected->templates);
    *protected = (struct protected_paths){0};
}
