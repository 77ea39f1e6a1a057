#include "launcher/git/checkout.h"

#include "launcher/git/config.h"

#include <limits.h>

bool checkout_read_path_file(const char *folder, const char *name, const char *prefix,
                             struct path *out)
{
    AUTO_FREE char *file = path_join(folder, name);
    AUTO_BUFFER struct buffer bytes = {0};
    if (!path_read_file(file, PATH_MAX, &bytes))
        return false;
    struct reader text = buffer_bytes(&bytes);
    text = reader_item(&text, '\n');
    text = reader_item(&text, '\r');
    if (!reader_skip(&text, prefix))
        return false;
    char line[PATH_MAX];
    if (!reader_to_string(text, line, sizeof line))
        return false;
    if (!*line)
        return false;
    if (!path_resolve(folder, line, out, NULL))
        return false;
    return out->exists;
}

/*
 * Returns the repository of a linked worktree, or NULL unless `entry` (REPOSITORY/worktrees/NAME)
 * points back at `git_file`. The entry's `commondir` file is not trusted: the repository is the
 * folder that really contains the entry.
 */
static char *repository_of_worktree(const char *entry, const char *git_file)
{
    AUTO_PATH struct path back_reference = {0};
    if (!checkout_read_path_file(entry, "gitdir", "", &back_reference))
        return NULL;
    if (strcmp(back_reference.text, git_file) != 0)
        return NULL;
    AUTO_FREE char *folder = memory_string(entry);
    if (!path_go_up(folder))
        return NULL;
    if (strcmp(basename(folder), "worktrees") != 0)
        return NULL;
    path_go_up(folder);
    return memory_string(folder);
}

static void save_worktree(const char *key, const char *value, void *context)
{
    char **worktree = context;
    if (strcmp(key, "core.worktree") == 0) {
        free(*worktree);
        *worktree = memory_string(value);
    }
}

static bool is_module_of(const char *repository, const char *folder)
{
    AUTO_FREE char *config = path_join(repository, "config");
    AUTO_FREE char *worktree = NULL;
    git_config_visit(config, save_worktree, &worktree);
    if (!worktree)
        return false;
    AUTO_PATH struct path back_reference = {0};
    if (!path_resolve(repository, worktree, &back_reference, NULL))
        return false;
    return strcmp(back_reference.text, folder) == 0;
}

/* Finds the repository of a checkout whose `.git` is a file: a linked worktree or a submodule. */
static void follow_git_file(struct checkout *checkout, const char *git_file)
{
    AUTO_PATH struct path git_dir = {0};
    if (!checkout_read_path_file(checkout->root, ".git", "gitdir: ", &git_dir))
        return;
    if (git_dir.status.st_uid != geteuid())
        return;
    checkout->repository = repository_of_worktree(git_dir.text, git_file);
    checkout->is_linked = checkout->repository != NULL;
    if (checkout->is_linked)
        return;
    if (is_module_of(git_dir.text, checkout->root))
        checkout->repository = memory_string(git_dir.text);
}

struct checkout checkout_at(const char *folder)
{
    AUTO_FREE char *git = path_join(folder, ".git");
    struct stat status;
    if (lstat(git, &status) < 0)
        return (struct checkout){0};
    struct checkout checkout = {.root = memory_string(folder)};
    if (S_ISDIR(status.st_mode) && status.st_uid == geteuid())
        checkout.repository = memory_string(git);
    else if (S_ISREG(status.st_mode))
        follow_git_file(&checkout, git);
    return checkout;
}

struct checkout checkout_find(const char *folder, const char *home)
{
    struct checkout checkout = {0};
    for (AUTO_FREE char *above = memory_string(folder); !checkout.root && !path_within(home, above);
         path_go_up(above))
        checkout = checkout_at(above);
    return checkout;
}

char *checkout_git_folder(const struct checkout *checkout)
{
    AUTO_PATH struct path linked = {0};
    if (!checkout->is_linked)
        return memory_string(checkout->repository);
    if (!checkout_read_path_file(checkout->root, ".git", "gitdir: ", &linked))
        return memory_string(checkout->repository);
    return memory_string(linked.text);
}

char *checkout_main_worktree(const struct checkout *checkout)
{
    char *top = memory_string(checkout->is_linked ? checkout->repository : checkout->root);
    if (checkout->is_linked && strcmp(basename(top), ".git") == 0)
        path_go_up(top);
    return top;
}

void checkout_free(struct checkout *checkout)
{
    free(checkout->root);
    free(checkout->repository);
    *checkout = (struct checkout){0};
}
