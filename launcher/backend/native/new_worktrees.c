#include "launcher/backend/native/new_worktrees.h"

#include "common/clock.h"
#include "launcher/backend/native/mount_api.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/mount.h>

enum { MAX_ENTRIES = 10000, RETRY_FOR_MS = 1000 };

static int open_folder(int root, const char *path)
{
    AUTO_CLOSE const int place = mount_api_open(root, path);
    if (place < 0)
        return -1;
    return openat(place, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/*
 * dnotify is used because closing an inotify descriptor takes milliseconds, which each run would
 * pay. Init already waits for SIGCHLD. If this fails, init's periodic check still finds the entry.
 */
static void watch(struct new_worktrees *worktrees, const char *path)
{
    memory_auto_close(&worktrees->watched);
    worktrees->watched = open_folder(worktrees->root, path);
    fcntl(worktrees->watched, F_SETSIG, SIGCHLD);
    fcntl(worktrees->watched, F_NOTIFY, DN_CREATE | DN_DELETE | DN_MULTISHOT);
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

static int compare_to_item(const void *key, const void *item)
{
    return strcmp(key, *(char *const *)item);
}

/* An entry is known by its name and its time of birth, since a name may be used again. */
static char *identify(int folder, const char *name)
{
    struct statx status = {0};
    statx(folder, name, AT_SYMLINK_NOFOLLOW, STATX_INO | STATX_BTIME, &status);
    return memory_format("%s/%llu/%lld.%u", name, status.stx_ino, status.stx_btime.tv_sec,
                         status.stx_btime.tv_nsec);
}

/* The plan has dealt with the entries that are there at the start. */
static void list_entries(struct new_worktrees *worktrees, bool is_start)
{
    const int fd = open_folder(worktrees->root, worktrees->folder);
    DIR *listing = fdopendir(fd);
    if (!listing) {
        memory_auto_close(&fd);
        return;
    }
    AUTO_STRINGS struct strings earlier = worktrees->settled;
    worktrees->settled = (struct strings){0};
    for (size_t count = 0; count < MAX_ENTRIES; count++) {
        const struct dirent *entry = readdir(listing);
        if (!entry)
            break;
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        AUTO_FREE char *identity = identify(fd, entry->d_name);
        bool is_settled = is_start;
        if (earlier.count > 0)
            is_settled = bsearch(identity, earlier.items, earlier.count, sizeof *earlier.items,
                                 compare_to_item) != NULL;
        if (!is_settled)
            is_settled = protect_entry(worktrees, entry->d_name);
        if (is_settled)
            memory_strings_add(&worktrees->settled, identity);
        else
            worktrees->has_unsettled = true;
    }
    closedir(listing);
    memory_strings_sort(&worktrees->settled);
}

static struct stat folder_status(const struct new_worktrees *worktrees)
{
    struct stat status = {0};
    AUTO_CLOSE const int folder = mount_api_open(worktrees->root, worktrees->folder);
    if (folder >= 0)
        fstat(folder, &status);
    return status;
}

/* The watch comes before the listing, so that no entry falls between the two. */
static void refresh(struct new_worktrees *worktrees, bool is_start)
{
    const struct stat status = folder_status(worktrees);
    const bool has_changed = is_start || !path_is_unchanged(&worktrees->listed, &status);
    if (has_changed) {
        watch(worktrees, status.st_nlink > 0 ? worktrees->folder : worktrees->repository);
        worktrees->listed = status;
        worktrees->changed_ms = clock_ms();
    }
    /* File times advance in steps, so a second change soon after the first may not show. */
    const bool is_recent = clock_ms() - worktrees->changed_ms < RETRY_FOR_MS;
    if (!is_recent && !worktrees->has_unsettled)
        return;
    worktrees->has_unsettled = false;
    list_entries(worktrees, is_start);
    /* git removes the folder with its last entry, just after the change that woke init. */
    if (!is_start && status.st_nlink > 0 && worktrees->settled.count == 0)
        worktrees->has_unsettled = true;
}

void new_worktrees_watch(struct new_worktrees *worktrees, const struct sandbox_spec *spec, int root)
{
    *worktrees = (struct new_worktrees){.plan = spec->plan, .root = root, .watched = -1};
    const char *repository = spec->grants->config->project.checkout.repository;
    if (root < 0 || !repository || !grants_writable_root(spec->grants, repository))
        return;
    worktrees->repository = repository;
    worktrees->folder = path_join(repository, "worktrees");
    refresh(worktrees, true);
}

bool new_worktrees_protect(struct new_worktrees *worktrees)
{
    if (!worktrees->repository)
        return false;
    refresh(worktrees, false);
    return worktrees->has_unsettled && clock_ms() - worktrees->changed_ms < RETRY_FOR_MS;
}
