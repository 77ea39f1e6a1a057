#include "launcher/review/protect_restore.h"

#include "common/random.h"
#include "launcher/util/xdg.h"

#include <fcntl.h>

static const char *tree_of(const struct protect_record *record, const char *path)
{
    const struct strings *trees = &record->rules.trees;
    for (size_t i = 0; i < trees->count; i++) {
        if (path_within(path, trees->items[i]))
            return trees->items[i];
    }
    return record->workspace;
}

static char *temporary_name(const char *prefix)
{
    uint32_t number;
    random_fill(&number, sizeof number);
    return memory_format("%s-%08x", prefix, number);
}

/* Makes a file or link that does not exist yet. A failure sets errno, and leaves nothing. */
static bool create(int folder, const char *name, mode_t mode, struct reader content)
{
    if (S_ISLNK(mode)) {
        AUTO_FREE char *target = memory_checked(strndup(content.data, content.length));
        return symlinkat(target, folder, name) == 0;
    }
    AUTO_CLOSE const int fd = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0);
    if (fd < 0)
        return false;
    while (content.length > 0) {
        const ssize_t count = write(fd, content.data, content.length);
        if (count < 0) {
            unlinkat(folder, name, 0);
            return false;
        }
        reader_take(&content, (size_t)count, NULL);
    }
    return fchmod(fd, mode & ALLPERMS) == 0;
}

/* A review that is repeated gets a new folder, so that it replaces nothing that was saved. */
static bool make_saved_folder(struct protect_restorer *restorer)
{
    if (restorer->folder)
        return true;
    if (!xdg_make_folder(restorer->parent, NULL))
        return false;
    AUTO_FREE char *parent = realpath(restorer->parent, NULL);
    for (unsigned attempt = 1; parent; attempt++) {
        AUTO_FREE char *folder = attempt == 1 ? path_join(parent, "protect")
                                              : memory_format("%s/protect-%u", parent, attempt);
        if (mkdir(folder, S_IRWXU) == 0) {
            restorer->folder = memory_string(folder);
            return true;
        }
        if (errno != EEXIST)
            break;
    }
    return false;
}

/* Moves an entry to `destination`. Only a file or link can go to another file system. */
static bool move(int folder, const char *name, const char *destination)
{
    AUTO_PROTECT_HANDLE struct protect_handle target =
        protect_files_open_parent(destination, S_IWUSR, true);
    if (target.fd < 0)
        return false;
    /* Moving a folder rewrites its entry for its parent. */
    AUTO_PROTECT_HANDLE struct protect_handle entry =
        protect_files_open(folder, name, S_IRUSR | S_IWUSR);
    if (renameat2(folder, name, target.fd, basename(destination), RENAME_NOREPLACE) == 0)
        return true;
    if (errno == EINVAL) { /* NFS has no RENAME_NOREPLACE. */
        if (faccessat(target.fd, basename(destination), F_OK, AT_SYMLINK_NOFOLLOW) < 0)
            return renameat(folder, name, target.fd, basename(destination)) == 0;
    }
    if (errno != EXDEV)
        return false;
    AUTO_BUFFER struct buffer content = {0};
    if (!protect_files_read(&entry, &content))
        return false;
    const mode_t mode = entry.status.st_mode & (S_IFMT | ACCESSPERMS);
    if (!create(target.fd, basename(destination), mode, buffer_bytes(&content)))
        return false;
    return unlinkat(folder, name, 0) == 0;
}

/* What cannot go to our state folder stays in its writable folder, under a name that nothing runs.
 */
static char *save(struct protect_restorer *restorer, int folder, const char *path)
{
    const char *workspace = restorer->record->workspace;
    if (make_saved_folder(restorer)) {
        const size_t skipped = path_within(path, workspace) ? strlen(workspace) : 0;
        AUTO_FREE char *destination = memory_format("%s%s", restorer->folder, path + skipped);
        if (move(folder, basename(path), destination))
            return memory_string(destination);
    }
    AUTO_FREE char *name = temporary_name(".sbx-net-saved");
    AUTO_FREE char *destination = path_join(tree_of(restorer->record, path), name);
    if (!move(folder, basename(path), destination))
        return NULL;
    error_report("%s cannot be moved to %s, so it is now %s", path, restorer->parent, destination);
    return memory_string(destination);
}

bool protect_restore_clear(struct protect_restorer *restorer, const char *path, char **saved,
                           struct error *error)
{
    AUTO_PROTECT_HANDLE struct protect_handle parent =
        protect_files_open_parent(path, S_IWUSR, false);
    if (parent.fd < 0 && (errno == ENOENT || errno == ENOTDIR))
        return true;
    if (parent.fd < 0)
        return error_set(error, "cannot reach %s: %m", path);
    if (unlinkat(parent.fd, basename(path), AT_REMOVEDIR) == 0)
        return true;
    if (errno == ENOENT)
        return true;
    *saved = save(restorer, parent.fd, path);
    if (!*saved)
        return error_set(error, "cannot move %s out of the way: %m", path);
    return true;
}

static bool is_folder(const char *path)
{
    AUTO_PROTECT_HANDLE struct protect_handle parent = protect_files_open_parent(path, 0, false);
    AUTO_PROTECT_HANDLE struct protect_handle entry =
        protect_files_open(parent.fd, basename(path), 0);
    return S_ISDIR(entry.status.st_mode);
}

static bool make_folder(struct protect_restorer *restorer, const char *path, struct error *error)
{
    if (is_folder(path))
        return true;
    AUTO_FREE char *saved = NULL;
    if (!protect_restore_clear(restorer, path, &saved, error))
        return false;
    if (saved)
        error_report("%s was in the place of a folder, and is now %s", path, saved);
    const struct protect_file *recorded = protect_files_find(&restorer->record->files, path);
    const mode_t mode = recorded && S_ISDIR(recorded->mode) ? recorded->mode : ACCESSPERMS;
    AUTO_PROTECT_HANDLE struct protect_handle parent =
        protect_files_open_parent(path, S_IWUSR, false);
    if (mkdirat(parent.fd, basename(path), mode & ALLPERMS) < 0)
        return error_set(error, "cannot make the folder %s: %m", path);
    return true;
}

static bool make_parents(struct protect_restorer *restorer, const char *path, struct error *error)
{
    const char *inside = path + strlen(tree_of(restorer->record, path));
    for (const char *slash = strchr(inside, '/'); slash; slash = strchr(slash + 1, '/')) {
        AUTO_FREE char *folder = memory_format("%.*s", (int)(slash - path), path);
        if (!make_folder(restorer, folder, error))
            return false;
    }
    return true;
}

static bool restore_folder(struct protect_restorer *restorer, const struct protect_file *file,
                           struct error *error)
{
    if (!make_folder(restorer, file->path, error))
        return false;
    AUTO_PROTECT_HANDLE struct protect_handle parent =
        protect_files_open_parent(file->path, 0, false);
    AUTO_PROTECT_HANDLE struct protect_handle folder =
        protect_files_open(parent.fd, basename(file->path), 0);
    if (!protect_files_chmod(&folder, file->mode))
        return error_set(error, "cannot set the mode of %s: %m", file->path);
    return true;
}

bool protect_restore_file(struct protect_restorer *restorer, const struct protect_file *file,
                          struct error *error)
{
    if (!make_parents(restorer, file->path, error))
        return false;
    if (S_ISDIR(file->mode))
        return restore_folder(restorer, file, error);
    if (!S_ISREG(file->mode) && !S_ISLNK(file->mode))
        return true; /* A pipe or a socket holds nothing, and its program makes it again. */
    AUTO_PROTECT_HANDLE struct protect_handle parent =
        protect_files_open_parent(file->path, S_IWUSR, false);
    if (!create(parent.fd, basename(file->path), file->mode, buffer_bytes(&file->content)))
        return error_set(error, "cannot put %s back: %m", file->path);
    return true;
}

void protect_restore_prune(const struct protect_record *record, const struct protect_file *cleared)
{
    AUTO_FREE char *folder = memory_string(cleared->path);
    while (path_go_up(folder)) {
        if (strlen(folder) < cleared->root_length || protect_files_find(&record->files, folder))
            return;
        AUTO_PROTECT_HANDLE struct protect_handle parent =
            protect_files_open_parent(folder, S_IWUSR, false);
        if (unlinkat(parent.fd, basename(folder), AT_REMOVEDIR) < 0)
            return;
    }
}
