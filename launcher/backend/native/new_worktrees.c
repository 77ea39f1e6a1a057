#include "launcher/backend/native/new_worktrees.h"

#include "common/clock.h"
#include "launcher/backend/native/mount_api.h"
#include "launcher/util/path_watch.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/mount.h>
#include <signal.h>
#include <sys/signalfd.h>

enum { MAX_ENTRIES = 10000, RETRY_FOR_MS = 1000, NS_PER_SECOND = 1000000000 };
enum { SIGNAL_ADDED = SIGUSR1, SIGNAL_REMOVED = SIGUSR2 };

static int open_folder(int root, const char *path)
{
    AUTO_CLOSE const int place = mount_api_open(root, path);
    if (place < 0)
        return -1;
    return openat(place, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* Sets a dnotify watch in `fd`, in place of any earlier one. Tells whether it can be relied on. */
static bool watch(const struct new_worktrees *worktrees, int *fd, const char *path, int events,
                  int signal)
{
    memory_auto_close(fd);
    *fd = open_folder(worktrees->root, path);
    if (fcntl(*fd, F_SETSIG, signal) < 0)
        return false;
    if (fcntl(*fd, F_NOTIFY, events | DN_MULTISHOT) < 0)
        return false;
    return path_watch_is_supported(*fd);
}

/* Returns the root of an entry's worktree, or NULL if git has not written that yet. */
static char *read_tree(int entry, const char *entry_path)
{
    AUTO_CLOSE const int fd =
        openat(entry, "gitdir", O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    char line[PATH_MAX] = {0};
    const ssize_t length = read(fd, line, sizeof line - 1);
    if (length <= 0 || line[length - 1] != '\n')
        return NULL;
    line[length - 1] = '\0';
    AUTO_PATH struct path tree = {0};
    if (!path_resolve(entry_path, line, &tree, NULL))
        return NULL;
    path_go_up(tree.text);
    return memory_string(tree.text);
}

/* A temporary folder is private, so a worktree that is not in it must be in the host's. */
static bool is_out_of_reach(const struct new_worktrees *worktrees, const char *tree)
{
    const enum mount_kind base = mount_plan_base_of(worktrees->plan, tree)->kind;
    if (base == MOUNT_WRITE)
        return !mount_plan_is_visible(worktrees->plan, tree);
    if (!mount_plan_is_writable(base))
        return true;
    AUTO_CLOSE const int found = mount_api_open(worktrees->root, tree);
    return found < 0;
}

/* Returns false if the entry is half made, or could not be mounted. */
static bool protect_entry(const struct new_worktrees *worktrees, const char *name)
{
    AUTO_FREE char *path = path_join(worktrees->folder, name);
    AUTO_CLOSE const int entry = mount_api_open(worktrees->root, path);
    AUTO_FREE char *tree = read_tree(entry, path);
    if (!tree)
        return false;
    if (!is_out_of_reach(worktrees, tree))
        return true;
    AUTO_CLOSE const int copy = mount_api_clone(entry, "");
    if (!mount_api_restrict(copy, MOUNT_ATTR_RDONLY, true))
        return false;
    return mount_api_attach(copy, entry, "");
}

static int compare_inodes(const void *a, const void *b)
{
    const ino_t first = ((const struct settled_worktree *)a)->inode;
    const ino_t second = ((const struct settled_worktree *)b)->inode;
    return (first > second) - (first < second);
}

static int64_t birth_of(int folder, const char *name)
{
    struct statx status = {0};
    statx(folder, name, AT_SYMLINK_NOFOLLOW, STATX_BTIME, &status);
    return status.stx_btime.tv_sec * NS_PER_SECOND + status.stx_btime.tv_nsec;
}

/* A name and an inode can be used again only after a removal, so only then is the birth read. */
static struct settled_worktree *find_settled(const struct new_worktrees *worktrees, int folder,
                                             const struct dirent *entry)
{
    if (worktrees->settled_count == 0)
        return NULL;
    struct settled_worktree *found =
        bsearch(&(struct settled_worktree){.inode = entry->d_ino}, worktrees->settled,
                worktrees->settled_count, sizeof *found, compare_inodes);
    if (!found || !found->name || strcmp(found->name, entry->d_name) != 0)
        return NULL;
    if (!worktrees->may_have_lost)
        return found;
    return found->birth_ns == birth_of(folder, entry->d_name) ? found : NULL;
}

static void replace_settled(struct new_worktrees *worktrees, struct settled_worktree *settled,
                            size_t count)
{
    for (size_t i = 0; i < worktrees->settled_count; i++)
        free(worktrees->settled[i].name);
    free(worktrees->settled);
    if (count > 0)
        qsort(settled, count, sizeof *settled, compare_inodes);
    worktrees->settled = settled;
    worktrees->settled_count = count;
}

/* The plan has dealt with the entries that are there at the start. */
static void list_entries(struct new_worktrees *worktrees, bool is_start)
{
    memory_strings_free(&worktrees->unsettled);
    const int fd = open_folder(worktrees->root, worktrees->folder);
    DIR *listing = fdopendir(fd);
    if (!listing) {
        worktrees->is_watched &= worktrees->listed.st_nlink == 0;
        memory_auto_close(&fd);
        replace_settled(worktrees, NULL, 0);
        return;
    }
    struct settled_worktree *settled = NULL;
    size_t count = 0;
    while (count + worktrees->unsettled.count < MAX_ENTRIES) {
        const struct dirent *entry = readdir(listing);
        if (!entry)
            break;
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        struct settled_worktree *known = find_settled(worktrees, fd, entry);
        if (known) {
            MEMORY_APPEND(settled, count, *known);
            known->name = NULL;
            continue;
        }
        const int64_t birth_ns = birth_of(fd, entry->d_name);
        if (is_start || protect_entry(worktrees, entry->d_name))
            MEMORY_APPEND(
                settled, count,
                (struct settled_worktree){entry->d_ino, memory_string(entry->d_name), birth_ns});
        else
            memory_strings_add(&worktrees->unsettled, entry->d_name);
    }
    closedir(listing);
    replace_settled(worktrees, settled, count);
}

/* Tells whether git has finished one of the entries that were half made. */
static bool has_finished_entry(const struct new_worktrees *worktrees)
{
    for (size_t i = 0; i < worktrees->unsettled.count; i++) {
        AUTO_FREE char *path = path_join(worktrees->folder, worktrees->unsettled.items[i]);
        AUTO_CLOSE const int entry = mount_api_open(worktrees->root, path);
        AUTO_FREE char *tree = read_tree(entry, path);
        if (tree)
            return true;
    }
    return false;
}

static struct stat folder_status(const struct new_worktrees *worktrees)
{
    struct stat status = {0};
    AUTO_CLOSE const int folder = mount_api_open(worktrees->root, worktrees->folder);
    if (folder >= 0)
        fstat(folder, &status);
    return status;
}

static void watch_folder(struct new_worktrees *worktrees)
{
    const char *folder = worktrees->folder;
    const bool sees_additions =
        watch(worktrees, &worktrees->additions, folder, DN_CREATE, SIGNAL_ADDED);
    const bool sees_removals =
        watch(worktrees, &worktrees->removals, folder, DN_DELETE, SIGNAL_REMOVED);
    worktrees->is_watched = (sees_additions && sees_removals) || worktrees->listed.st_nlink == 0;
}

/* Returns whether there was any signal. The command can send one too, which only costs a look. */
static bool read_signals(struct new_worktrees *worktrees)
{
    struct signalfd_siginfo received[2];
    const ssize_t length = read(worktrees->signals, received, sizeof received);
    for (ssize_t i = 0; i < length / (ssize_t)sizeof *received; i++)
        worktrees->may_have_lost |= received[i].ssi_signo == SIGNAL_REMOVED;
    return length > 0;
}

static bool is_recent(const struct new_worktrees *worktrees)
{
    return clock_ms() - worktrees->changed_ms < RETRY_FOR_MS;
}

/* The watch comes before the listing, so that no entry falls between the two. */
static void refresh(struct new_worktrees *worktrees, bool is_start)
{
    const bool is_signalled = read_signals(worktrees);
    const struct stat before = worktrees->listed;
    worktrees->listed = folder_status(worktrees);
    const bool is_replaced = is_start || before.st_ino != worktrees->listed.st_ino;
    const bool has_changed = is_replaced || !path_is_unchanged(&before, &worktrees->listed);
    worktrees->may_have_lost |= is_replaced || !worktrees->is_watched;
    if (is_replaced || (has_changed && !worktrees->is_watched))
        watch_folder(worktrees);
    if (has_changed || is_signalled)
        worktrees->changed_ms = clock_ms();
    /* File times advance in steps, so a second change soon after the first may not show in them. */
    bool must_list =
        has_changed || is_signalled || (!worktrees->is_watched && is_recent(worktrees));
    if (!must_list)
        must_list = has_finished_entry(worktrees);
    if (must_list)
        list_entries(worktrees, is_start);
}

/* git removes the folder with its last entry, and makes it again with the first. */
static void refresh_with_parent(struct new_worktrees *worktrees, bool is_start)
{
    refresh(worktrees, is_start);
    if (worktrees->settled_count > 0) {
        memory_auto_close(&worktrees->parent);
        worktrees->parent = -1;
    } else if (worktrees->parent < 0) {
        worktrees->sees_parent =
            watch(worktrees, &worktrees->parent, worktrees->repository, DN_CREATE, SIGNAL_ADDED);
        refresh(worktrees, false);
    }
}

void new_worktrees_watch(struct new_worktrees *worktrees, const struct sandbox_spec *spec, int root)
{
    *worktrees = (struct new_worktrees){.plan = spec->plan,
                                        .root = root,
                                        .signals = -1,
                                        .additions = -1,
                                        .removals = -1,
                                        .parent = -1};
    const char *repository = spec->grants->config->project.checkout.repository;
    if (root < 0 || !repository || !grants_writable_root(spec->grants, repository))
        return;
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGNAL_ADDED);
    sigaddset(&set, SIGNAL_REMOVED);
    sigprocmask(SIG_BLOCK, &set, NULL);
    worktrees->signals = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
    if (worktrees->signals < 0)
        error_fatal("cannot watch the repository: %m");
    worktrees->repository = repository;
    worktrees->folder = path_join(repository, "worktrees");
    refresh_with_parent(worktrees, true);
}

enum new_worktrees_next new_worktrees_protect(struct new_worktrees *worktrees)
{
    if (!worktrees->repository)
        return NEW_WORKTREES_WAIT;
    /* An entry may have gone between the mounts and the watch, which the first call reports. */
    worktrees->may_have_lost = !worktrees->has_looked;
    worktrees->has_looked = true;
    refresh_with_parent(worktrees, false);
    if (worktrees->unsettled.count > 0)
        return is_recent(worktrees) ? NEW_WORKTREES_RETRY : NEW_WORKTREES_POLL;
    const bool misses_parent = worktrees->settled_count == 0 && !worktrees->sees_parent;
    return worktrees->is_watched && !misses_parent ? NEW_WORKTREES_WAIT : NEW_WORKTREES_POLL;
}

bool new_worktrees_is_undisturbed(const struct new_worktrees *worktrees, const char *path)
{
    if (!worktrees->repository || !worktrees->is_watched || worktrees->may_have_lost)
        return false;
    const size_t length = strlen(worktrees->folder);
    return strncmp(path, worktrees->folder, length) == 0 && strrchr(path, '/') == path + length;
}
