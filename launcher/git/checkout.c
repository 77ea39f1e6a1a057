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
    char line[PATH_MAX];
    return reader_skip(&text, prefix) && reader_to_string(text, line, sizeof line) && *line &&
           path_resolve(folder, line, out, NULL) && out->exists;
}

/* Its `commondir` file is not asked: the repository is the folder that really holds the entry. */
static char *repository_of_worktree(const char *entry, const char *git_file)
{
    AUTO_PATH struct path back_reference = {0};
    AUTO_FREE char *folder = memory_string(entry);
    if (!checkout_read_path_file(entry, "gitdir", "", &back_reference) ||
        strcmp(back_reference.text, git_file) != 0 || !path_go_up(folder) ||
        strcmp(basename(folder), "worktrees") != 0)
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
    AUTO_PATH struct path back_reference = {0};
    return worktree && path_resolve(repository, worktree, &back_reference, NULL) &&
           strcmp(back_reference.text, folder) == 0;
}

struct checkout checkout_at(const char *folder)
{
    AUTO_FREE char *git = path_join(folder, ".git");
    struct stat status;
    if (lstat(git, &status) < 0)
        return (struct checkout){0};
    struct checkout checkout = {.root = memory_string(folder)};
    AUTO_PATH struct path git_dir = {0};
    if (S_ISDIR(status.st_mode) && status.st_uid == geteuid()) {
        checkout.repository = memory_string(git);
    } else if (S_ISREG(status.st_mode) &&
               checkout_read_path_file(folder, ".git", "gitdir: ", &git_dir) &&
               git_dir.status.st_uid == geteuid()) {
        checkout.repository = repository_of_worktree(git_dir.text, git);
        checkout.is_linked = checkout.repository != NULL;
        if (!checkout.is_linked && is_module_of(git_dir.text, folder))
            checkout.repository = memory_string(git_dir.text);
    }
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
