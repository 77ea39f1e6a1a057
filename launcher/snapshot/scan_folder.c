#include "launcher/snapshot/scan_folder.h"

#include "common/clock.h"
#include "launcher/snapshot/compare.h"
#include "launcher/util/fd.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/vfs.h>

enum {
    LISTING_SIZE = 32768,
    GIB_SHIFT = 30,
    NS_PER_MS = 1000000,
    /* File times advance in steps: of a kernel tick, or on some file systems of two seconds. */
    FINE_TIME_STEP_MS = 20,
    COARSE_TIME_STEP_MS = 2000,
};

static void skip(struct scan *scan, struct tree_entry *entry, enum skip_reason reason)
{
    *entry = (struct tree_entry){.name = entry->name, .kind = TREE_SKIPPED, .skip = reason};
    scan->skipped++;
    scan->over_limit += reason == SKIP_LIMIT;
}

static void forget(struct tree_entry *entry)
{
    free(entry->name);
    *entry = (struct tree_entry){.kind = TREE_SKIPPED};
}

/* Handles an entry that could not be opened, by errno. A lack of our own resources is a failure. */
static bool pass_over(struct scan *scan, const struct scan_folder *folder, struct tree_entry *entry,
                      struct error *error)
{
    if (errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == ENOSYS)
        return error_set(error, "cannot read %s in %s: %m", entry->name, folder->path);
    if (errno == ENOENT)
        forget(entry);
    else
        skip(scan, entry, errno == EXDEV ? SKIP_MOUNT : SKIP_UNREADABLE);
    return true;
}

static int64_t nanoseconds(struct timespec time)
{
    return (int64_t)((uint64_t)time.tv_sec * 1000 * NS_PER_MS + (uint64_t)time.tv_nsec);
}

static struct file_stamp stamp_of(const struct stat *status)
{
    return (struct file_stamp){status->st_ino, nanoseconds(status->st_mtim),
                               nanoseconds(status->st_ctim)};
}

/* A second write within one step of the clock would leave the stamp as it is. */
static bool is_settled(const struct stat *status)
{
    const int64_t step_ms = status->st_ctim.tv_nsec ? FINE_TIME_STEP_MS : COARSE_TIME_STEP_MS;
    return nanoseconds(status->st_ctim) / NS_PER_MS + step_ms < clock_real_ms();
}

/* A command can set a file's mtime, but not its ctime. */
static bool is_unchanged(const struct tree_entry *previous, const struct tree_entry *entry,
                         const struct stat *status)
{
    const struct file_stamp stamp = stamp_of(status);
    return previous && previous->kind == entry->kind && previous->size == entry->size &&
           previous->stamp.inode != 0 && memcmp(&previous->stamp, &stamp, sizeof stamp) == 0;
}

/* Adds `size` to a total, unless that would pass the limit. */
static bool count_bytes(_Atomic uint64_t *total, uint64_t size, int limit_gib)
{
    if (atomic_fetch_add(total, size) + size <= (uint64_t)limit_gib << GIB_SHIFT)
        return true;
    atomic_fetch_sub(total, size);
    return false;
}

static bool pass_size_limit(struct scan *scan, const struct scan_folder *folder,
                            struct tree_entry *entry, int limit_gib, const char *subject,
                            struct error *error)
{
    if (!scan->request->baseline)
        return error_set(error, "%s/%s is past the limit of %d GiB for %s", folder->path,
                         entry->name, limit_gib, subject);
    skip(scan, entry, SKIP_LIMIT);
    return true;
}

/* A file system that compresses also has fewer blocks than bytes, but reports no hole. */
static uint64_t measure_holes(int file, const struct stat *status)
{
    const off_t missing = status->st_size - status->st_blocks * S_BLKSIZE;
    if (missing <= 0)
        return 0;
    const bool has_hole = lseek(file, 0, SEEK_HOLE) < status->st_size;
    lseek(file, 0, SEEK_SET);
    return has_hole ? (uint64_t)missing : 0;
}

static bool store_file(struct scan *scan, const struct scan_folder *folder,
                       struct tree_entry *entry, struct error *error)
{
    struct stat status;
    AUTO_CLOSE const int file = fd_open_regular(folder->fd, entry->name, &status);
    if (file < 0)
        return pass_over(scan, folder, entry, error);
    if (!count_bytes(&scan->holes_counted, measure_holes(file, &status), SCAN_MAX_HOLES_GIB))
        return pass_size_limit(scan, folder, entry, SCAN_MAX_HOLES_GIB, "the holes of sparse files",
                               error);
    /* The file may have been replaced since it was counted, and is read only up to that size. */
    if (folder->trusts_stamps && is_settled(&status) && (uint64_t)status.st_size == entry->size)
        entry->stamp = stamp_of(&status);
    if (objects_add_file(scan->store, file, &entry->size, &entry->id, error))
        return true;
    error_prefix(error, "%s/%s: ", folder->path, entry->name);
    return false;
}

static bool read_file(struct scan *scan, const struct scan_folder *folder, struct tree_entry *entry,
                      const struct stat *status, struct error *error)
{
    entry->size = (uint64_t)status->st_size;
    const struct tree_entry *previous = tree_find(&folder->previous, entry->name);
    const bool is_shared = folder->baseline.entries == folder->previous.entries;
    const struct tree_entry *baseline =
        is_shared ? previous : tree_find(&folder->baseline, entry->name);
    const bool is_as_large_as_before = baseline && entry->size <= baseline->size;
    if (entry->size > (uint64_t)SCAN_MAX_FILE_GIB << GIB_SHIFT)
        return pass_size_limit(scan, folder, entry, SCAN_MAX_FILE_GIB, "one file", error);
    if (!count_bytes(&scan->bytes_counted, is_as_large_as_before ? 0 : entry->size,
                     SCAN_MAX_TOTAL_GIB))
        return pass_size_limit(scan, folder, entry, SCAN_MAX_TOTAL_GIB, "all files together",
                               error);
    scan->files++;
    scan->bytes += entry->size;
    if (!is_unchanged(previous, entry, status))
        return store_file(scan, folder, entry, error);
    entry->id = previous->id;
    entry->stamp = previous->stamp;
    return true;
}

static bool read_link(struct scan *scan, const struct scan_folder *folder, struct tree_entry *entry,
                      struct error *error)
{
    char target[PATH_MAX];
    const ssize_t length = readlinkat(folder->fd, entry->name, target, sizeof target);
    if (length < 0)
        return pass_over(scan, folder, entry, error);
    scan->files++;
    entry->size = (uint64_t)length;
    return objects_add(scan->store, (struct reader){target, (size_t)length}, &entry->id, error);
}

static enum tree_kind kind_of(mode_t mode)
{
    switch (mode & S_IFMT) {
    case S_IFREG:
        return TREE_FILE;
    case S_IFDIR:
        return TREE_FOLDER;
    case S_IFLNK:
        return TREE_LINK;
    case S_IFIFO:
        return TREE_FIFO;
    default:
        return TREE_SKIPPED;
    }
}

static bool is_excluded(const struct scan *scan, const struct scan_folder *folder,
                        const struct tree_entry *entry)
{
    if (scan->excludes.count == 0)
        return false;
    AUTO_FREE char *path = path_join(folder->path, entry->name);
    return skip_is_excluded(&scan->excludes, path, tree_is_folder(entry),
                            folder->is_in_git_folder || strcmp(entry->name, ".git") == 0);
}

/* Like fstatat(), but fails with EXDEV for a mount point. */
static bool get_status(int folder, const char *name, struct stat *out)
{
    struct statx status;
    if (statx(folder, name, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT, STATX_BASIC_STATS, &status) < 0)
        return false;
    *out = (struct stat){.st_ino = status.stx_ino,
                         .st_mode = status.stx_mode,
                         .st_size = (off_t)status.stx_size,
                         .st_mtim = {status.stx_mtime.tv_sec, status.stx_mtime.tv_nsec},
                         .st_ctim = {status.stx_ctime.tv_sec, status.stx_ctime.tv_nsec}};
    errno = EXDEV;
    return !(status.stx_attributes & STATX_ATTR_MOUNT_ROOT);
}

static bool read_entry(struct scan *scan, const struct scan_folder *folder,
                       struct tree_entry *entry, struct error *error)
{
    struct stat status;
    if (!get_status(folder->fd, entry->name, &status))
        return pass_over(scan, folder, entry, error);
    entry->kind = kind_of(status.st_mode);
    entry->mode = status.st_mode & ALLPERMS;
    if (is_excluded(scan, folder, entry))
        skip(scan, entry, SKIP_EXCLUDED);
    else if (entry->kind == TREE_SKIPPED)
        skip(scan, entry, SKIP_SPECIAL);
    else if (entry->kind == TREE_FILE)
        return read_file(scan, folder, entry, &status, error);
    else if (entry->kind == TREE_LINK)
        return read_link(scan, folder, entry, error);
    return true;
}

static bool add_name(struct scan *scan, struct scan_folder *folder, const char *name,
                     size_t path_length, struct error *error)
{
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return true;
    const uint64_t cost = 1 + (path_length + strlen(name)) / SCAN_PATH_BYTES_PER_ENTRY;
    const bool is_new = !tree_find(&folder->baseline, name);
    const uint64_t counted = is_new ? atomic_fetch_add(&scan->entries_counted, cost) + cost : 0;
    if (counted < SCAN_MAX_ENTRIES) {
        MEMORY_APPEND(folder->tree.entries, folder->tree.count,
                      (struct tree_entry){.name = memory_string(name), .kind = TREE_SKIPPED});
        return true;
    }
    if (!scan->request->baseline)
        return error_set(error, "the limit of %d files and folders is reached in %.500s",
                         SCAN_MAX_ENTRIES, folder->path);
    if (folder->entry->skip == SKIP_NONE) {
        scan->skipped++;
        scan->over_limit++;
    }
    folder->entry->skip = SKIP_LIMIT;
    return true;
}

static bool list_names(struct scan *scan, struct scan_folder *folder, struct error *error)
{
    const size_t path_length = strlen(folder->path);
    _Alignas(struct dirent64) char listing[LISTING_SIZE];
    for (;;) {
        const ssize_t length = getdents64(folder->fd, listing, sizeof listing);
        if (length == 0 || (length < 0 && errno == ENOENT))
            return true;
        if (length < 0)
            return error_set(error, "cannot list %s: %m", folder->path);
        for (ssize_t at = 0; at < length;) {
            const struct dirent64 *item = (const void *)&listing[at];
            if (!add_name(scan, folder, item->d_name, path_length, error))
                return false;
            at += item->d_reclen;
        }
    }
}

/* A name that is removed and made again while we list can appear twice. */
static void drop_repeated_names(struct tree *tree)
{
    for (size_t i = 1; i < tree->count; i++) {
        if (strcmp(tree->entries[i - 1].name, tree->entries[i].name) == 0)
            forget(&tree->entries[i - 1]);
    }
}

/*
 * A marker counts only in a folder that is new, or was skipped already. Otherwise a command could
 * plant one to keep a folder out of this run's snapshots, or out of the next run's.
 */
static bool is_rebuildable(const struct scan *scan, const struct scan_folder *folder)
{
    if (folder->depth == 1 || folder->is_in_git_folder)
        return false;
    const struct scan_folder *parent = folder->parent;
    const bool has_baseline = scan->request->baseline != NULL;
    const struct tree_entry *earlier =
        tree_find(has_baseline ? &parent->baseline : &parent->previous, folder->entry->name);
    if (earlier && earlier->kind != TREE_SKIPPED)
        return false;
    if (earlier && has_baseline && earlier->skip == SKIP_REBUILDABLE)
        return true;
    if (!skip_looks_rebuildable(folder->fd, folder->entry->name))
        return false;
    return !folder->tracked || !skip_may_hold_tracked(folder->tracked, folder->path);
}

/* On tmpfs, a write through a mapping that was first read changes neither mtime nor ctime. */
static bool has_reliable_times(int folder)
{
    struct statfs system;
    if (fstatfs(folder, &system) < 0)
        return false;
    return system.f_type != TMPFS_MAGIC && system.f_type != RAMFS_MAGIC;
}

static void inherit(const struct scan *scan, struct scan_folder *folder)
{
    const struct scan_folder *parent = folder->parent;
    folder->path = compare_child_path(parent->path, folder->entry->name);
    folder->depth = parent->depth + 1;
    folder->is_in_git_folder = parent->is_in_git_folder ||
                               compare_is_git_folder(scan->request->run->repository, folder->path);
    folder->trusts_stamps = parent->trusts_stamps;
    folder->tracked = parent->tracked;
}

static bool open_folder(struct scan_folder *folder)
{
    const int flags = O_RDONLY | O_DIRECTORY;
    const bool is_root = folder->depth == 1;
    folder->fd = is_root ? fd_open_without_links(AT_FDCWD, folder->path, flags)
                         : fd_open_in_mount(folder->parent->fd, folder->entry->name, flags);
    struct stat status;
    if (folder->fd < 0)
        return false;
    if (fstat(folder->fd, &status) < 0)
        return false;
    folder->entry->mode = status.st_mode & ALLPERMS;
    if (is_root)
        folder->trusts_stamps = has_reliable_times(folder->fd);
    return true;
}

static bool read_earlier_trees(const struct scan *scan, struct scan_folder *folder,
                               struct error *error)
{
    const struct tree_entry *previous = tree_find(&folder->parent->previous, folder->entry->name);
    const struct tree_entry *baseline = tree_find(&folder->parent->baseline, folder->entry->name);
    if (!tree_read(scan->store, previous, &folder->previous, error))
        return false;
    if (!tree_identical(previous, baseline))
        return tree_read(scan->store, baseline, &folder->baseline, error);
    folder->baseline = folder->previous;
    return true;
}

static bool read_content(struct scan *scan, struct scan_folder *folder, struct error *error)
{
    if (!read_earlier_trees(scan, folder, error))
        return false;
    if (!list_names(scan, folder, error))
        return false;
    tree_sort(&folder->tree);
    folder->owns_tracked = tree_find(&folder->tree, ".git") != NULL;
    if (folder->owns_tracked)
        folder->tracked = skip_new_tracked_files(folder->path);
    drop_repeated_names(&folder->tree);
    for (size_t i = 0; i < folder->tree.count && !scan->has_failed; i++) {
        struct tree_entry *entry = &folder->tree.entries[i];
        if (!entry->name)
            continue;
        if (!read_entry(scan, folder, entry, error))
            return false;
    }
    return true;
}

bool scan_folder_read(struct scan *scan, struct scan_folder *folder, struct error *error)
{
    inherit(scan, folder);
    const bool is_too_deep = folder->depth > SCAN_MAX_DEPTH + 1;
    if (is_too_deep && !scan->request->baseline)
        return error_set(error, "folders are nested past the limit of %d levels in %.200s",
                         SCAN_MAX_DEPTH, folder->path);
    if (is_too_deep)
        skip(scan, folder->entry, SKIP_LIMIT);
    else if (strcmp(folder->path, scan->request->state) == 0)
        skip(scan, folder->entry, SKIP_EXCLUDED);
    else if (!open_folder(folder))
        return pass_over(scan, folder->parent, folder->entry, error);
    else if (is_rebuildable(scan, folder))
        skip(scan, folder->entry, SKIP_REBUILDABLE);
    else
        return read_content(scan, folder, error);
    return true;
}

bool scan_folder_finish(struct scan *scan, struct scan_folder *folder, struct error *error)
{
    if (!tree_is_folder(folder->entry))
        return true;
    struct tree *tree = &folder->tree;
    size_t kept = 0;
    for (size_t i = 0; i < tree->count; i++) {
        const struct tree_entry *entry = &tree->entries[i];
        folder->entry->has_skipped |= entry->skip != SKIP_NONE || entry->has_skipped;
        if (entry->name)
            tree->entries[kept++] = *entry;
    }
    tree->count = kept;
    const struct tree_entry *previous =
        folder->parent ? tree_find(&folder->parent->previous, folder->entry->name) : NULL;
    if (!tree_is_folder(previous) || !tree_equals(tree, &folder->previous))
        return tree_write(scan->store, tree, &folder->entry->id, error);
    folder->entry->id = previous->id;
    return true;
}

void scan_folder_free(struct scan_folder *folder)
{
    if (folder->owns_tracked)
        skip_free_tracked_files(folder->tracked);
    memory_auto_close(&folder->fd);
    tree_free(&folder->tree);
    if (folder->baseline.entries != folder->previous.entries)
        tree_free(&folder->baseline);
    tree_free(&folder->previous);
    free(folder->path);
    free(folder);
}
