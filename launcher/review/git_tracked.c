#include "launcher/review/git_tracked.h"

#include "launcher/git/index.h"
#include "launcher/review/git_history.h"
#include "launcher/tools/subprocess.h"
#include "launcher/wrapper/marks.h"
#include "launcher/wrapper/wrapper.h"

#include <fcntl.h>
#include <limits.h>

static const char SYSTEM_GIT[] = "/usr/bin/git";

/* In the journal, numbered links to the git folders whose index may get marks. */
#define JOURNAL_LINK "%s/marked-index-%zu"

struct wrapper_plan {
    const struct tool_context *tools;
    struct strings seen; /* the roots of the checkouts that were looked at */
    char *git;           /* where the sandbox has the real git, once the wrapper is planned */
    size_t checkouts;    /* how many need the wrapper */
};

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
            path_within(entry->path, dot_git) || strcmp(basename(entry->path), ".git") == 0)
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

/*
 * The wrapper is mounted over the system's git, where a login shell that resets PATH finds it too.
 * Another git may find its files by its own path, so it stays, and the wrapper goes first on PATH.
 */
static bool plan_wrapper(struct wrapper_plan *wrapper, struct error *error)
{
    const struct tool_context *tools = wrapper->tools;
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
        wrapper->git = memory_string(WRAPPER_FOLDER "/real/git");
        mount_plan_replace(tools->plan, MOUNT_READ, wrapper->git, SYSTEM_GIT);
        mount_plan_replace(tools->plan, MOUNT_READ, SYSTEM_GIT, self);
    } else {
        wrapper->git = memory_string(*found == '/' ? found : git.text);
        AUTO_FREE char *path = memory_format(WRAPPER_BIN ":%s", search_path);
        tools_set_variable(tools, "PATH", path);
    }
    return true;
}

static bool wrap_checkout(struct wrapper_plan *wrapper, struct restrictions *restrictions,
                          struct error *error)
{
    /* A container has its image's git, and may lack the libraries that sbx-net needs. */
    if (settings_use_container(&wrapper->tools->grants->config->settings))
        return true;
    if (!wrapper->git) {
        if (!plan_wrapper(wrapper, error))
            return false;
    }
    if (!wrapper->git) /* The sandbox has no git. */
        return true;
    restrictions->git = memory_string(wrapper->git);
    AUTO_BUFFER struct buffer content = {0};
    restrictions_format(restrictions, &content);
    AUTO_FREE char *file = memory_format(WRAPPER_RESTRICTIONS "%zu", wrapper->checkouts++);
    tools_put_file(wrapper->tools, file, buffer_bytes(&content));
    return true;
}

static bool add_checkout(struct wrapper_plan *wrapper, const struct checkout *checkout,
                         struct error *error)
{
    const struct tool_context *tools = wrapper->tools;
    if (!checkout->repository || memory_strings_have(&wrapper->seen, checkout->root))
        return true;
    memory_strings_add(&wrapper->seen, checkout->root);
    if (!mount_plan_is_visible(tools->plan, checkout->repository))
        return true;
    AUTO_RESTRICTIONS struct restrictions restrictions = {0};
    if (!list_restrictions(tools->plan, checkout->root, &restrictions))
        return true;
    restrictions.root = memory_string(checkout->root);
    restrictions.git_folder = find_git_folder(checkout);
    if (!restrictions.git_folder)
        return true;
    AUTO_STRINGS struct strings hidden = {0};
    const bool is_needed = find_tracked(&restrictions, &hidden);
    if (tools->grants->config->starts_run)
        git_history_warn(tools->grants, checkout, &hidden);
    if (!is_needed)
        return true;
    return wrap_checkout(wrapper, &restrictions, error);
}

/* Adds the submodules and other writable checkouts that hold these paths. */
static bool add_checkouts_of(struct wrapper_plan *wrapper, const struct grant_list *list,
                             struct error *error)
{
    const struct grants *grants = wrapper->tools->grants;
    GRANTS_EACH(grant, list) {
        if (!grant->path.exists || !grants_writable_root(grants, grant->path.text))
            continue;
        AUTO_CHECKOUT struct checkout checkout = checkout_find(grant->path.text, grants->home.text);
        if (!checkout.repository || !grants_writable_root(grants, checkout.repository))
            continue;
        if (!add_checkout(wrapper, &checkout, error))
            return false;
    }
    return true;
}

static bool add_checkouts(struct wrapper_plan *wrapper, struct error *error)
{
    const struct grants *grants = wrapper->tools->grants;
    if (!add_checkout(wrapper, &grants->config->project.checkout, error))
        return false;
    if (!add_checkouts_of(wrapper, &grants->readonly, error))
        return false;
    return add_checkouts_of(wrapper, &grants->hide, error);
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
    const struct checkout *checkout = &tools->grants->config->project.checkout;
    if (checkout->repository)
        let_git_cross_mirrors(tools, checkout->root);
    struct wrapper_plan wrapper = {.tools = tools};
    const bool planned = add_checkouts(&wrapper, error);
    memory_strings_free(&wrapper.seen);
    free(wrapper.git);
    return planned;
}

bool git_tracked_begin(const struct review_start *start, struct error *error)
{
    for (size_t i = 0;; i++) {
        AUTO_FREE char *file = memory_format(WRAPPER_RESTRICTIONS "%zu", i);
        const struct mount_entry *entry = mount_plan_base_at(&start->layout->plan, file);
        if (!entry)
            return true;
        AUTO_RESTRICTIONS struct restrictions restrictions = {0};
        if (!restrictions_parse((struct reader){entry->text, entry->length}, &restrictions))
            return error_set(error, "%s is cut short", file);
        AUTO_FREE char *link = memory_format(JOURNAL_LINK, start->journal, i);
        if (symlink(restrictions.git_folder, link) < 0)
            return error_set(error, "cannot write in %s: %m", start->journal);
    }
}

bool git_tracked_finish(const struct review_end *end, struct error *error)
{
    bool done = true;
    for (size_t i = 0;; i++) {
        AUTO_FREE char *link = memory_format(JOURNAL_LINK, end->journal, i);
        char git_folder[PATH_MAX] = {0};
        if (readlink(link, git_folder, sizeof git_folder - 1) < 0)
            return done;
        AUTO_CLOSE const int folder = open_git_folder(git_folder);
        if (folder < 0)
            continue;
        if (marks_remove(folder, error))
            continue;
        error_prefix(error, "cannot clear the run's skip-worktree bits in %s: ", git_folder);
        done = false;
    }
}
