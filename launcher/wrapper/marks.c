#include "launcher/wrapper/marks.h"

#include "launcher/git/index.h"
#include "launcher/util/fd.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

/* The number is the version of the format: paths that end in NUL, and the two bits below. */
static const char LIST[] = "sbx-net-marks-1";
static const char INDEX_LOCK[] = "index.lock";

/* A real count of nanoseconds never has this bit, which tells that the seconds are changed. */
static const uint32_t TIME_IS_CHANGED = 1U << 31;
static const uint32_t TIME_CHANGE = 1U << 20;

enum {
    MAX_LIST = 512 * 1024 * 1024,
    LOCK_TRIES = 200,
    LOCK_PAUSE_US = 5000,
    OPEN_SAFELY = O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC,
};

/* git's own lock on the index. It also guards the list. */
struct index_lock {
    int folder;
    int fd;
};

#define AUTO_INDEX_LOCK __attribute__((cleanup(unlock_index)))

static bool lock_index(struct index_lock *lock, struct error *error)
{
    for (int i = 0; i < LOCK_TRIES; i++) {
        lock->fd =
            openat(lock->folder, INDEX_LOCK, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
        if (lock->fd >= 0)
            return true;
        if (errno != EEXIST)
            return error_set(error, "cannot lock git's index: %m");
        usleep(LOCK_PAUSE_US);
    }
    return error_set(error, "git's %s exists; if no git is running, remove that file", INDEX_LOCK);
}

static void unlock_index(const struct index_lock *lock)
{
    if (lock->fd < 0)
        return;
    close(lock->fd);
    unlinkat(lock->folder, INDEX_LOCK, 0);
}

/* The index keeps its time, by which git knows the entries whose own times it cannot trust. */
static bool replace_index(struct index_lock *lock, const struct git_index *index,
                          struct error *error)
{
    AUTO_BUFFER struct buffer bytes = {0};
    git_index_format(index, &bytes);
    if (!fd_write_all(lock->fd, buffer_bytes(&bytes)))
        return error_set(error, "cannot write git's index: %m");
    if (fchmod(lock->fd, index->mode) < 0)
        return error_set(error, "cannot set the mode of git's index: %m");
    if (futimens(lock->fd, (struct timespec[]){index->modified, index->modified}) < 0)
        return error_set(error, "cannot set the time of git's index: %m");
    if (renameat(lock->folder, INDEX_LOCK, lock->folder, "index") < 0)
        return error_set(error, "cannot replace git's index: %m");
    close(lock->fd);
    lock->fd = -1;
    return true;
}

static void toggle_time(struct git_index_entry *entry)
{
    entry->fields[GIT_INDEX_MTIME] ^= TIME_CHANGE;
    entry->fields[GIT_INDEX_MTIME_NS] ^= TIME_IS_CHANGED;
}

static bool has_changed_time(const struct git_index_entry *entry)
{
    return entry->fields[GIT_INDEX_MTIME_NS] & TIME_IS_CHANGED;
}

static void mark(const struct git_index *index, struct git_index_entry *entry)
{
    entry->extended_flags |= GIT_INDEX_SKIP_WORKTREE;
    if (has_changed_time(entry))
        return;
    /* A file as new as the index may hold an unseen edit. A size of 0 makes git read it later. */
    if (entry->fields[GIT_INDEX_MTIME] >= index->modified.tv_sec)
        entry->fields[GIT_INDEX_SIZE] = 0;
    toggle_time(entry);
}

static bool needs_mark(const struct restrictions *restrictions, enum marks_scope scope,
                       const struct git_index_entry *entry)
{
    if (entry->extended_flags & GIT_INDEX_SKIP_WORKTREE || git_index_is_unmerged(entry))
        return false;
    const enum restriction restriction = restrictions_of(restrictions, entry->path);
    if (scope == MARKS_ALL)
        return restriction != RESTRICTION_NONE;
    return restrictions_is_unreadable(restriction);
}

/* A command that is removing marks deletes the list last, so the one opened first may be gone. */
static bool hold_list(int git_folder, int *hold, struct error *error)
{
    for (int i = 0; i < LOCK_TRIES; i++) {
        memory_auto_close(hold);
        *hold = openat(git_folder, LIST, O_RDWR | O_APPEND | O_CREAT | OPEN_SAFELY, DEFFILEMODE);
        if (*hold < 0)
            return error_set(error, "cannot open %s: %m", LIST);
        if (flock(*hold, LOCK_SH) < 0)
            return error_set(error, "cannot lock %s: %m", LIST);
        struct stat status;
        if (fstat(*hold, &status) < 0)
            return error_set(error, "cannot read %s: %m", LIST);
        if (status.st_nlink > 0)
            return true;
    }
    return error_set(error, "%s keeps being removed", LIST);
}

bool marks_add(int git_folder, const struct restrictions *restrictions, enum marks_scope scope,
               int *hold, struct error *error)
{
    *hold = -1;
    AUTO_INDEX_LOCK struct index_lock lock = {git_folder, -1};
    if (!lock_index(&lock, error))
        return false;
    if (!hold_list(git_folder, hold, error))
        return false;
    AUTO_GIT_INDEX struct git_index index = {0};
    if (!git_index_read(git_folder, &index, error))
        return false;
    AUTO_BUFFER struct buffer paths = {0};
    for (size_t i = 0; i < index.count; i++) {
        struct git_index_entry *entry = &index.entries[i];
        if (!needs_mark(restrictions, scope, entry))
            continue;
        mark(&index, entry);
        buffer_add(&paths, entry->path, strlen(entry->path) + 1);
    }
    if (paths.length == 0)
        return true;
    if (!fd_write_all(*hold, buffer_bytes(&paths)))
        return error_set(error, "cannot write %s: %m", LIST);
    return replace_index(&lock, &index, error);
}

/* The list is needed because git carries the bit over to a new entry, but not the time. */
static void unmark(const struct git_index *index, struct reader paths)
{
    for (struct reader path; reader_until(&paths, '\0', &path);) {
        struct git_index_entry *entry = git_index_find(index, path.data);
        if (!entry)
            continue;
        entry->extended_flags &= (uint16_t)~GIT_INDEX_SKIP_WORKTREE;
        if (has_changed_time(entry))
            toggle_time(entry);
    }
}

/* Returns the list with an exclusive lock, or -1 if there is none or a command relies on it. */
static int take_unused_list(int git_folder)
{
    const int list = openat(git_folder, LIST, O_RDWR | OPEN_SAFELY);
    if (list < 0)
        return -1;
    struct stat status = {0};
    fstat(list, &status);
    const int locked = S_ISREG(status.st_mode) ? flock(list, LOCK_EX | LOCK_NB) : -1;
    if (locked == 0)
        return list;
    close(list);
    return -1;
}

static bool unmark_listed(struct index_lock *lock, int list, struct error *error)
{
    AUTO_BUFFER struct buffer paths = {0};
    if (!buffer_read_file(&paths, list, MAX_LIST))
        return error_set(error, "cannot read %s: %m", LIST);
    if (paths.length == 0)
        return true;
    AUTO_GIT_INDEX struct git_index index = {0};
    if (!git_index_read(lock->folder, &index, error))
        return false;
    if (index.is_split)
        return error_set(error, "git's index is split; run: git update-index --no-split-index");
    if (index.count == 0)
        return true;
    unmark(&index, buffer_bytes(&paths));
    return replace_index(lock, &index, error);
}

bool marks_remove(int git_folder, struct error *error)
{
    /* The first look saves waiting for the index while another command works on it. */
    const int unused = take_unused_list(git_folder);
    if (unused < 0)
        return true;
    close(unused);
    AUTO_INDEX_LOCK struct index_lock lock = {git_folder, -1};
    if (!lock_index(&lock, error))
        return false;
    AUTO_CLOSE const int list = take_unused_list(git_folder);
    if (list < 0)
        return true;
    if (!unmark_listed(&lock, list, error))
        return false;
    unlinkat(git_folder, LIST, 0);
    return true;
}
