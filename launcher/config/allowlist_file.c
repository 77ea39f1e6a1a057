#include "launcher/config/allowlist_file.h"

#include "allowlist/file.h"
#include "common/text.h"
#include "launcher/util/path.h"

#include <fcntl.h>

struct allowlist_file allowlist_file_of_user(const struct settings *settings,
                                             const struct xdg_dirs *xdg)
{
    static const char TEMPLATE[] =
        "# The hosts that sbx-net lets a command reach, one rule a line.\n"
        "# @default is the common package registries and git hosts.\n"
        "@default\n";
    if (settings->allowlist)
        return (struct allowlist_file){memory_string(settings->allowlist), NULL, xdg->config};
    return (struct allowlist_file){memory_string(xdg->allowlist), memory_string(TEMPLATE),
                                   xdg->config};
}

struct allowlist_file allowlist_file_of_project(const struct project *project,
                                                const struct xdg_dirs *xdg)
{
    char root[RULE_MAX_LINE];
    text_for_terminal(project->root, root, sizeof root);
    return (struct allowlist_file){memory_string(project->list),
                                   memory_format(ALLOWLIST_FILE_PROJECT_HEADING "%s\n", root),
                                   xdg->config};
}

bool allowlist_file_read(const struct allowlist_file *list, struct buffer *text,
                         struct error *error)
{
    if (!list->template)
        return file_read(list->path, text, error);
    struct stat status;
    if (lstat(list->path, &status) == 0 || errno != ENOENT)
        return file_read(list->path, text, error);
    buffer_add(text, list->template, strlen(list->template));
    return true;
}

/*
 * Locks sbx-net's config folder. No sandbox can open that folder, so no command can hold the lock.
 */
static int take_lock(const char *folder, int wait_ms, struct error *error)
{
    if (!xdg_make_folder(folder, error))
        return -1;
    const int fd = path_lock_folder(folder, wait_ms);
    if (fd < 0 && errno == EWOULDBLOCK)
        error_format(error, "another sbx-net is editing an allowlist; try again when it has ended");
    else if (fd < 0)
        error_format(error, "cannot lock %s: %m", folder);
    return fd;
}

static bool write_copy(const char *name, const struct path *original, struct reader text)
{
    unlink(name); /* An edit that was killed may have left this file. */
    AUTO_CLOSE const int fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    errno = ENOSPC; /* A short write sets no errno. */
    if (write(fd, text.data, text.length) != (ssize_t)text.length)
        return false;
    if (original->exists) {
        if (fchown(fd, original->status.st_uid, original->status.st_gid) != 0)
            return false;
        if (fchmod(fd, original->status.st_mode & ALLPERMS) != 0)
            return false;
    }
    return fsync(fd) == 0;
}

static bool replace_with_copy(const char *copy, const struct path *target, struct reader text)
{
    if (!write_copy(copy, target, text))
        return false;
    return rename(copy, target->text) == 0;
}

static bool can_replace(const struct path *target)
{
    if (!target->exists)
        return true;
    if (!S_ISREG(target->status.st_mode))
        return false;
    return access(target->text, W_OK) == 0;
}

static bool replace_file(const char *path, struct reader text, struct error *error)
{
    AUTO_PATH struct path target = {0};
    if (!path_resolve_typed(NULL, path, &target, error))
        return false;
    if (text.length > FILE_MAX_SIZE)
        return error_set(error, "%s: an allowlist has at most %d MiB", path, FILE_MAX_SIZE >> 20);
    if (!can_replace(&target))
        return error_set(error, "cannot change %s: it is read-only, or not a regular file", path);

    AUTO_FREE char *folder = memory_string(target.text);
    path_go_up(folder);
    AUTO_FREE char *copy = memory_format("%s/.%s.sbx-net-new", folder, basename(target.text));
    if (!xdg_make_folder(folder, error))
        return false;
    if (replace_with_copy(copy, &target, text))
        return true;
    error_format(error, "cannot write %s: %m", path);
    unlink(copy);
    return false;
}

bool allowlist_file_change(const struct allowlist_file *list, int wait_ms, allowlist_editor *edit,
                           void *context, struct error *error)
{
    AUTO_CLOSE const int lock = take_lock(list->lock_folder, wait_ms, error);
    if (lock < 0)
        return false;
    AUTO_BUFFER struct buffer before = {0};
    if (!allowlist_file_read(list, &before, error))
        return false;
    AUTO_BUFFER struct buffer after = {0};
    if (!edit(buffer_bytes(&before), &after, context, error))
        return false;
    if (reader_equals(buffer_bytes(&before), buffer_bytes(&after)))
        return true;
    return replace_file(list->path, buffer_bytes(&after), error);
}

void allowlist_file_free(struct allowlist_file *list)
{
    free(list->path);
    free(list->template);
    *list = (struct allowlist_file){0};
}
