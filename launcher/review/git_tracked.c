#include "launcher/review/git_tracked.h"

#include "launcher/git/index.h"
#include "launcher/tools/subprocess.h"
#include "launcher/wrapper/marks.h"
#include "launcher/wrapper/wrapper.h"

#include <fcntl.h>
#include <limits.h>

static const char SYSTEM_GIT[] = "/usr/bin/git";

/* In the journal, a link to the git folder whose index may get marks. */
static const char JOURNAL_LINK[] = "marked-index";

/* Returns the folder with the checkout's index, or NULL. */
static char *find_git_folder(const struct checkout *checkout)
{
    if (!checkout->is_linked)
        return memory_string(checkout->repository);
    AUTO_PATH struct path folder = {0};
    if (!checkout_read_path_file(checkout->root, ".git", "gitdir: ", &folder))
        return NULL;
    return path_within(folder.text, checkout->repository) ? memory_string(folder.text) : NULL;
}

/* The command may have put a link in place of a folder on the way. */
static int open_git_folder(const char *path)
{
    AUTO_PATH struct path folder = {0};
    if (!path_resolve("/", path, &folder, NULL))
        return -1;
    if (folder.links.count > 0)
        return -1;
    return open(folder.text, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static enum restriction restriction_at(const struct mount_plan *plan, const char *path)
{
    const enum mount_kind base = mount_plan_base_of(plan, path)->kind;
    if (base == MOUNT_ABSENT || mount_plan_is_under(plan, MOUNT_MASK, path))
        return RESTRICTION_HIDDEN;
    if (mount_plan_is_under(plan, MOUNT_READONLY, path))
        return RESTRICTION_READONLY;
    if (base == MOUNT_WRITE)
        return RESTRICTION_NONE;
    return mount_plan_is_visible(plan, path) ? RESTRICTION_OUTSIDE : RESTRICTION_REPLACED;
}

/* A pinned folder can be written in, but a pinned link cannot be replaced. */
static bool is_pinned_link(const struct mount_entry *entry)
{
    struct stat status;
    if (entry->kind != MOUNT_PIN)
        return false;
    if (lstat(entry->path, &status) < 0)
        return false;
    return S_ISLNK(status.st_mode);
}

/* Tells whether any path is restricted. */
static bool list_restrictions(const struct mount_plan *plan, const char *root,
                              struct restrictions *out)
{
    AUTO_FREE char *dot_git = path_join(root, ".git");
    restrictions_add(out, "", restriction_at(plan, root));
    bool found = out->items[0].restriction != RESTRICTION_NONE;
    for (size_t i = 0; i < plan->count; i++) {
        const struct mount_entry *entry = &plan->entries[i];
        if (!path_within(entry->path, root) || strcmp(entry->path, root) == 0 ||
            path_within(entry->path, dot_git))
            continue;
        enum restriction restriction = restriction_at(plan, entry->path);
        if (restriction == RESTRICTION_NONE && is_pinned_link(entry))
            restriction = RESTRICTION_READONLY;
        restrictions_add(out, entry->path + strlen(root) + 1, restriction);
        found |= restriction != RESTRICTION_NONE;
    }
    return found;
}

/* Tells whether a tracked file is restricted, or may be. `hidden` gets the hidden ones. */
static bool find_tracked(const struct restrictions *restrictions, struct strings *hidden)
{
    bool hides_any = false;
    for (size_t i = 0; i < restrictions->count; i++)
        hides_any |= restrictions->items[i].restriction == RESTRICTION_HIDDEN;
    bool found = restrictions->items[0].restriction != RESTRICTION_NONE;
    if (found && !hides_any)
        return true;
    AUTO_CLOSE const int folder = open_git_folder(restrictions->git_folder);
    AUTO_GIT_INDEX struct git_index index = {0};
    if (!git_index_read(folder, &index, NULL))
        return true;
    for (size_t i = 0; i < index.count; i++) {
        const enum restriction restriction = restrictions_of(restrictions, index.entries[i].path);
        found |= restriction != RESTRICTION_NONE;
        if (restriction == RESTRICTION_HIDDEN)
            memory_strings_add(hidden, index.entries[i].path);
    }
    return found || index.is_split;
}

static void warn_of_history(const struct strings *hidden, const char *repository)
{
    if (hidden->count == 0)
        return;
    AUTO_FREE char *others =
        hidden->count > 1 ? memory_format(" (and %zu more)", hidden->count - 1) : memory_string("");
    error_report(
        "WARNING: %s%s is hidden, but git tracks it, so the command can read it from git's "
        "history.\nTo hide that too, add: --hide %s",
        hidden->items[0], others, repository);
}

/*
 * The wrapper is mounted over the system's git, where a login shell that resets PATH finds it too.
 * Another git may find its files by its own path, so it stays, and the wrapper goes first on PATH.
 */
static bool plan_wrapper(const struct tool_context *tools, struct restrictions *restrictions,
                         struct error *error)
{
    const char *variable = getenv("PATH");
    const char *search_path = variable ? variable : "/usr/bin:/bin";
    AUTO_FREE char *found = subprocess_locate(search_path, "git");
    AUTO_PATH struct path git = {0};
    if (!found)
        return true;
    if (!path_resolve(tools->grants->folder, found, &git, error))
        return false;
    if (!mount_plan_is_visible(tools->plan, git.text))
        return true;
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        return error_set(error, "cannot find sbx-net's own file: %m");
    mount_plan_replace(tools->plan, MOUNT_READ, WRAPPER_BIN "/git", self);
    if (strcmp(git.text, SYSTEM_GIT) == 0) {
        restrictions->git = memory_string(WRAPPER_FOLDER "/real/git");
        mount_plan_replace(tools->plan, MOUNT_READ, restrictions->git, SYSTEM_GIT);
        mount_plan_replace(tools->plan, MOUNT_READ, SYSTEM_GIT, self);
    } else {
        restrictions->git = memory_string(*found == '/' ? found : git.text);
        AUTO_FREE char *path = memory_format(WRAPPER_BIN ":%s", search_path);
        tools_set_variable(tools, "PATH", path);
    }
    AUTO_BUFFER struct buffer file = {0};
    restrictions_format(restrictions, &file);
    tools_put_file(tools, WRAPPER_RESTRICTIONS, buffer_bytes(&file));
    return true;
}

/* A mirror is a file system of its own, and git's search for .git stops at such a boundary. */
static void let_git_cross_mirrors(const struct tool_context *tools, const char *root)
{
    const char *workspace = tools->grants->config->project.workspace;
    for (AUTO_FREE char *above = memory_string(workspace); strcmp(above, root) != 0;) {
        path_go_up(above);
        if (mount_plan_base_of(tools->plan, above)->kind != MOUNT_MIRROR)
            continue;
        tools_set_variable(tools, "GIT_DISCOVERY_ACROSS_FILESYSTEM", "1");
        return;
    }
}

bool git_tracked_set_up(const struct tool_context *tools, struct error *error)
{
    const struct config *config = tools->grants->config;
    const struct checkout *checkout = &config->project.checkout;
    if (!checkout->repository || !mount_plan_is_visible(tools->plan, checkout->repository))
        return true;
    let_git_cross_mirrors(tools, checkout->root);
    AUTO_RESTRICTIONS struct restrictions restrictions = {0};
    if (!list_restrictions(tools->plan, checkout->root, &restrictions))
        return true;
    restrictions.root = memory_string(checkout->root);
    restrictions.git_folder = find_git_folder(checkout);
    if (!restrictions.git_folder)
        return true;
    AUTO_STRINGS struct strings hidden = {0};
    if (!find_tracked(&restrictions, &hidden))
        return true;
    if (config->starts_run)
        warn_of_history(&hidden, checkout->repository);
    /* A container has its image's git, and may lack the libraries that sbx-net needs. */
    if (config->settings.backend == BACKEND_PODMAN)
        return true;
    return plan_wrapper(tools, &restrictions, error);
}

bool git_tracked_begin(const struct review_start *start, struct error *error)
{
    if (!mount_plan_base_at(&start->layout->plan, WRAPPER_RESTRICTIONS))
        return true;
    AUTO_FREE char *git_folder = find_git_folder(&start->grants->config->project.checkout);
    AUTO_FREE char *link = path_join(start->journal, JOURNAL_LINK);
    if (!git_folder)
        return error_set(error, "the checkout's .git changed while the sandbox was starting");
    if (symlink(git_folder, link) < 0)
        return error_set(error, "cannot write in %s: %m", start->journal);
    return true;
}

bool git_tracked_finish(const struct review_end *end, struct error *error)
{
    AUTO_FREE char *link = path_join(end->journal, JOURNAL_LINK);
    char git_folder[PATH_MAX] = {0};
    if (readlink(link, git_folder, sizeof git_folder - 1) < 0)
        return true;
    AUTO_CLOSE const int folder = open_git_folder(git_folder);
    if (folder < 0)
        return true;
    if (marks_remove(folder, error))
        return true;
    error_prefix(error, "cannot clear the skip-worktree bits of the run in %s: ", git_folder);
    return false;
}
