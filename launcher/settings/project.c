#include "launcher/settings/project.h"

#include "common/text.h"
#include "launcher/settings/digest.h"
#include "launcher/view/path.h"

#include <fcntl.h>
#include <limits.h>

/* Resolves the path that a one-line file of git's holds. The file may be the command's work. */
static bool follow(const char *folder, const char *name, const char *prefix, struct path *out)
{
    AUTO_FREE char *file = path_join(folder, name);
    AUTO_CLOSE const int fd = open(file, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    char line[PATH_MAX] = {0};
    if (fd < 0 || read(fd, line, sizeof line - 1) <= 0 || !text_starts_with(line, prefix))
        return false;
    line[strcspn(line, "\r\n")] = '\0';
    return path_resolve(folder, line + strlen(prefix), out, NULL) && out->exists;
}

/* Anyone can write a `.git` file, so it counts only if that repository points back at it. */
static char *repository_of_worktree(const char *folder, const char *git)
{
    AUTO_PATH struct path entry = {0};
    AUTO_PATH struct path back = {0};
    if (!follow(folder, ".git", "gitdir: ", &entry) || !follow(entry.text, "gitdir", "", &back) ||
        strcmp(back.text, git) != 0 || !path_go_up(entry.text) ||
        strcmp(basename(entry.text), "worktrees") != 0)
        return NULL;
    path_go_up(entry.text);
    if (strcmp(basename(entry.text), ".git") == 0) /* else it is bare */
        path_go_up(entry.text);
    return memory_string(entry.text);
}

/* The root of the project that has a checkout right here, or NULL. */
static char *owner_of(const char *folder)
{
    AUTO_FREE char *git = path_join(folder, ".git");
    struct stat status;
    if (lstat(git, &status) < 0)
        return NULL;
    char *repository = S_ISREG(status.st_mode) ? repository_of_worktree(folder, git) : NULL;
    return repository ? repository : memory_string(folder);
}

static char *list_of(const struct places *places, const char *root)
{
    char hash[DIGEST_TEXT_SIZE];
    digest_text(reader_of(root), hash);
    return memory_format("%s/projects/%.64s-%.16s/allowlist", places->config, basename(root), hash);
}

static void add_outer(struct project *project, const struct places *places, const char *root)
{
    AUTO_FREE char *list = list_of(places, root);
    struct stat status;
    if (strcmp(list, project->list) != 0 && !memory_strings_have(&project->outer_lists, list) &&
        lstat(list, &status) == 0)
        memory_strings_add(&project->outer_lists, list);
}

/* A repository of dotfiles in the home folder does not make everything one project. */
static char *find_root(const char *workspace, const char *home)
{
    AUTO_FREE char *folder = memory_string(workspace);
    char *root = NULL;
    while (!path_within(home, folder) && !(root = owner_of(folder)))
        path_go_up(folder);
    return root ? root : memory_string(workspace);
}

bool project_find(const struct places *places, const char *workspace, struct project *out,
                  struct error *error)
{
    *out = (struct project){0};
    AUTO_PATH struct path home = {0};
    AUTO_PATH struct path folder = {0};
    if (!path_resolve("/", places->home, &home, error) ||
        !path_resolve_typed(places->home, workspace, &folder, error))
        return false;
    if (!folder.exists)
        return error_set(error, "--workspace %s: there is no such folder", workspace);
    out->root = find_root(folder.text, home.text);
    out->list = list_of(places, out->root);
    do {
        AUTO_FREE char *owner = owner_of(folder.text);
        add_outer(out, places, folder.text);
        if (owner)
            add_outer(out, places, owner);
    } while (path_go_up(folder.text));
    return true;
}

void project_free(struct project *project)
{
    free(project->root);
    free(project->list);
    memory_strings_free(&project->outer_lists);
    *project = (struct project){0};
}
