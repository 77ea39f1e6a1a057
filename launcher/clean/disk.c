#include "launcher/clean/disk.h"

#include "launcher/util/path.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/param.h>
#include <sys/syscall.h>

enum { BLOCK_SIZE = 512 };

/* A folder between the top and the current one. */
struct level {
    struct level *parent;
    ino_t inode;
    struct strings subfolders;
    size_t next; /* the first subfolder that has not been entered */
};

struct walk {
    bool removes;
    int folder; /* the only folder that is open: that of `level` */
    struct level *level;
    struct disk_usage usage;
    int failure; /* the first errno */
};

static bool is_dot_or_dot_dot(const char *name)
{
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

static void note_failure(struct walk *walk)
{
    if (errno != ENOENT && walk->failure == 0)
        walk->failure = errno;
}

static void count(struct disk_usage *usage, const struct statx *status)
{
    const uint64_t names = S_ISDIR(status->stx_mode) ? 1 : MAX(status->stx_nlink, 1);
    usage->bytes += status->stx_blocks * BLOCK_SIZE / names;
    const int64_t seconds = MIN(MAX(status->stx_mtime.tv_sec, 0), INT64_MAX / 1000 - 1);
    usage->newest_ms = MAX(usage->newest_ms, 1000 * seconds + status->stx_mtime.tv_nsec / 1000000);
}

/* Handles an entry of the current folder, and leaves a subfolder for later. */
static void visit(struct walk *walk, const char *name)
{
    struct statx status;
    if (statx(walk->folder, name, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT, STATX_BASIC_STATS,
              &status) < 0) {
        note_failure(walk);
        return;
    }
    if (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) {
        walk->usage.has_mount = true;
        return;
    }
    count(&walk->usage, &status);
    if (S_ISDIR(status.stx_mode)) {
        memory_strings_add(&walk->level->subfolders, name);
        return;
    }
    if (!walk->removes)
        return;
    if (unlinkat(walk->folder, name, 0) < 0)
        note_failure(walk);
}

static void visit_all(struct walk *walk)
{
    const int copy = fcntl(walk->folder, F_DUPFD_CLOEXEC, 0);
    DIR *listing = copy < 0 ? NULL : fdopendir(copy);
    if (!listing) {
        note_failure(walk);
        memory_auto_close(&copy);
        return;
    }
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        if (!is_dot_or_dot_dot(entry->d_name))
            visit(walk, entry->d_name);
    }
    closedir(listing);
}

static int open_subfolder(const struct walk *walk, const char *name, struct stat *status)
{
    const struct open_how how = {.flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
                                 .resolve = RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV};
    AUTO_CLOSE const int place = (int)syscall(SYS_openat2, walk->folder, name, &how, sizeof how);
    if (place < 0)
        return -1;
    if (fstat(place, status) < 0)
        return -1;
    if (walk->removes && (status->st_mode & S_IRWXU) != S_IRWXU) {
        AUTO_FREE char *link = memory_format("/proc/self/fd/%d", place);
        chmod(link, S_IRWXU);
    }
    return openat(place, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static void push_level(struct walk *walk, int folder, ino_t inode)
{
    struct level *level = memory_zeroed(sizeof *level);
    *level = (struct level){.parent = walk->level, .inode = inode};
    memory_auto_close(&walk->folder);
    walk->folder = folder;
    walk->level = level;
}

static void pop_level(struct walk *walk)
{
    struct level *level = walk->level;
    walk->level = level->parent;
    memory_strings_free(&level->subfolders);
    free(level);
}

static void enter_next(struct walk *walk)
{
    struct stat status;
    const char *name = walk->level->subfolders.items[walk->level->next++];
    const int folder = open_subfolder(walk, name, &status);
    if (folder < 0) {
        note_failure(walk);
        return;
    }
    push_level(walk, folder, status.st_ino);
    visit_all(walk);
}

/* Fails if the folder has been moved, since ".." then leads somewhere else. */
static bool leave(struct walk *walk)
{
    pop_level(walk);
    const int parent = openat(walk->folder, "..", O_PATH | O_DIRECTORY | O_CLOEXEC);
    memory_auto_close(&walk->folder);
    walk->folder = parent;
    struct stat status;
    if (parent < 0)
        return false;
    if (fstat(parent, &status) < 0)
        return false;
    errno = ESTALE;
    if (status.st_ino != walk->level->inode)
        return false;
    if (!walk->removes)
        return true;
    if (unlinkat(parent, walk->level->subfolders.items[walk->level->next - 1], AT_REMOVEDIR) < 0)
        note_failure(walk);
    return true;
}

static void walk_below(struct walk *walk)
{
    for (;;) {
        if (walk->level->next < walk->level->subfolders.count) {
            enter_next(walk);
            continue;
        }
        if (!walk->level->parent)
            return;
        if (!leave(walk)) {
            note_failure(walk);
            return;
        }
    }
}

static struct walk walk_tree(const char *path, bool removes)
{
    struct walk walk = {.removes = removes, .folder = -1};
    AUTO_FREE char *parent = memory_string(path);
    path_go_up(parent);
    struct stat status;
    if (stat(parent, &status) < 0) {
        note_failure(&walk);
        return walk;
    }
    push_level(&walk, open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC), status.st_ino);
    visit(&walk, basename(path));
    walk_below(&walk);
    while (walk.level)
        pop_level(&walk);
    memory_auto_close(&walk.folder);
    return walk;
}

struct disk_usage disk_measure(const char *path)
{
    struct walk walk = walk_tree(path, false);
    walk.usage.is_partial = walk.failure != 0;
    return walk.usage;
}

bool disk_remove(const char *path, struct error *error)
{
    const struct walk walk = walk_tree(path, true);
    if (walk.usage.has_mount)
        return error_set(error, "cannot remove all of %s: something is mounted in it", path);
    if (walk.failure)
        return error_set(error, "cannot remove all of %s: %s", path, strerror(walk.failure));
    return true;
}

bool disk_list(const char *folder, struct strings *out, struct error *error)
{
    DIR *listing = opendir(folder);
    if (!listing && errno == ENOENT)
        return true;
    if (!listing)
        return error_set(error, "cannot list %s: %m", folder);
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        AUTO_FREE char *path = path_join(folder, entry->d_name);
        if (!is_dot_or_dot_dot(entry->d_name))
            memory_strings_add(out, path);
    }
    closedir(listing);
    memory_strings_sort(out);
    return true;
}
