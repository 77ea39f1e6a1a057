#include "launcher/fs/walk.h"

#include "launcher/util/path.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>

struct walker {
    const struct walk *walk;
    const char *base;
    char path[PATH_MAX]; /* the path of the current entry */
    size_t entries;
    unsigned depth;
    size_t failed_pattern;
    struct error *error;
};

static bool enter_folder(struct walker *walker, int parent, const char *name,
                         const path_pattern_state *states);

static enum walk_reply visit(struct walker *walker, size_t pattern, enum walk_kind kind)
{
    const struct walk_match match = {pattern, walker->path, kind};
    walker->failed_pattern = pattern;
    return walker->walk->visit(&match, walker->walk->context, walker->error);
}

/*
 * Tells whether the command cannot reach into an unreadable folder either. A command can chmod a
 * folder that the user owns, and can guess names in a folder that has search permission.
 */
static bool is_out_of_reach(const char *folder)
{
    struct stat status;
    if (lstat(folder, &status) != 0)
        return false;
    if (status.st_uid == geteuid())
        return false;
    return access(folder, X_OK) < 0;
}

static bool report_unreadable(struct walker *walker, const path_pattern_state *states)
{
    if (is_out_of_reach(walker->path))
        return true;
    for (size_t i = 0; i < walker->walk->count; i++) {
        if (!states[i])
            continue;
        if (visit(walker, i, WALK_UNREADABLE) == WALK_FAIL)
            return false;
    }
    return true;
}

/*
 * Reports the current entry's matches, and keeps in `states` only the patterns that can still match
 * inside the entry.
 */
static bool examine(struct walker *walker, int parent, const char *name, enum walk_kind kind,
                    path_pattern_state *states)
{
    bool goes_deeper = false;
    for (size_t i = 0; i < walker->walk->count; i++) {
        const struct path_pattern *pattern = walker->walk->patterns[i];
        enum walk_reply reply = WALK_DESCEND;
        if (path_pattern_accepts(pattern, states[i], kind == WALK_FOLDER))
            reply = visit(walker, i, kind);
        if (reply == WALK_FAIL)
            return false;
        if (reply == WALK_PRUNE || !path_pattern_goes_deeper(pattern, states[i]))
            states[i] = 0;
        if (states[i]) {
            goes_deeper = true;
            walker->failed_pattern = i;
        }
    }
    if (!goes_deeper || kind != WALK_FOLDER)
        return true;
    return enter_folder(walker, parent, name, states);
}

static enum walk_kind kind_of(mode_t mode)
{
    if (S_ISDIR(mode))
        return WALK_FOLDER;
    return S_ISLNK(mode) ? WALK_LINK : WALK_FILE;
}

static bool examine_entry(struct walker *walker, int folder, const struct dirent *entry,
                          path_pattern_state *states)
{
    const size_t length = strlen(walker->path);
    if (++walker->entries > walker->walk->max_entries)
        return error_set(walker->error,
                         "there are more than %zu files and folders to search under %s.\n"
                         "Start the pattern at a folder further down.",
                         walker->walk->max_entries, walker->base);
    if (length + strlen(entry->d_name) + sizeof "/" > sizeof walker->path)
        return error_set(walker->error, "a path under %.200s... has more than %d bytes",
                         walker->path, PATH_MAX - 1);
    /* A sandbox has a /proc and a /dev of its own. */
    if (length == 1 && (strcmp(entry->d_name, "proc") == 0 || strcmp(entry->d_name, "dev") == 0))
        return true;
    struct stat status = {.st_mode = DTTOIF(entry->d_type)};
    if (entry->d_type == DT_UNKNOWN) {
        if (fstatat(folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0 && errno != ENOENT)
            return error_set(walker->error, "cannot search %s: %m", walker->path);
    }
    stpcpy(stpcpy(walker->path + length, length == 1 ? "" : "/"), entry->d_name);
    if (!examine(walker, folder, entry->d_name, kind_of(status.st_mode), states))
        return false;
    walker->path[length] = '\0';
    return true;
}

static bool list_folder(struct walker *walker, DIR *listing, const path_pattern_state *states)
{
    const struct walk *walk = walker->walk;
    AUTO_FREE path_pattern_state *inner = memory_zeroed(walk->count * sizeof *inner);
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(listing);
        if (!entry && errno == 0)
            return true;
        if (!entry)
            return error_set(walker->error, "cannot list %s: %m", walker->path);
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        for (size_t i = 0; i < walk->count; i++)
            inner[i] = path_pattern_step(walk->patterns[i], states[i], entry->d_name);
        if (!examine_entry(walker, dirfd(listing), entry, inner))
            return false;
    }
}

static bool enter_folder(struct walker *walker, int parent, const char *name,
                         const path_pattern_state *states)
{
    if (walker->depth == WALK_MAX_DEPTH)
        return error_set(walker->error, "folders nest more than %d deep under %.200s...",
                         WALK_MAX_DEPTH, walker->path);
    const int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT) /* The folder was removed during the walk. */
        return true;
    if (fd < 0 && errno == EACCES)
        return report_unreadable(walker, states);
    if (fd < 0)
        return error_set(walker->error, "cannot list %s: %m", walker->path);
    DIR *listing = memory_checked(fdopendir(fd));
    walker->depth++;
    bool listed;
    if (faccessat(fd, ".", X_OK, 0) == 0)
        listed = list_folder(walker, listing, states);
    else
        listed = report_unreadable(walker, states);
    walker->depth--;
    closedir(listing);
    return listed;
}

static bool search_base(struct walker *walker, path_pattern_state *states)
{
    AUTO_FREE char *closed = path_find_unsearchable_ancestor(walker->base);
    const char *start = closed ? closed : walker->base;
    if (!reader_to_string(reader_of(start), walker->path, sizeof walker->path))
        return error_set(walker->error, "a path has at most %d bytes", PATH_MAX - 1);
    if (closed)
        return report_unreadable(walker, states);
    struct stat status;
    if (lstat(start, &status) == 0)
        return examine(walker, AT_FDCWD, start, kind_of(status.st_mode), states);
    if (errno == ENOENT || errno == ENOTDIR || errno == EACCES)
        return true;
    return error_set(walker->error, "cannot search %s: %m", start);
}

static bool is_first_with_base(const struct walk *walk, size_t index)
{
    for (size_t i = 0; i < index; i++) {
        if (strcmp(walk->patterns[i]->base, walk->patterns[index]->base) == 0)
            return false;
    }
    return true;
}

bool walk_run(const struct walk *walk, size_t *failed_pattern, struct error *error)
{
    struct walker walker = {.walk = walk, .error = error};
    for (size_t first = 0; first < walk->count; first++) {
        if (!is_first_with_base(walk, first))
            continue;
        walker.base = walk->patterns[first]->base;
        walker.failed_pattern = first;
        AUTO_FREE path_pattern_state *states = memory_zeroed(walk->count * sizeof *states);
        for (size_t i = first; i < walk->count; i++) {
            if (strcmp(walk->patterns[i]->base, walker.base) == 0)
                states[i] = path_pattern_start(walk->patterns[i]);
        }
        if (!search_base(&walker, states)) {
            *failed_pattern = walker.failed_pattern;
            return false;
        }
    }
    return true;
}
