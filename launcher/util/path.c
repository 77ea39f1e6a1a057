#include "launcher/util/path.h"

#include "launcher/util/fd.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>

enum { MAX_LINKS = 40 };

int path_lock_folder(const char *folder, int wait_ms)
{
    enum { RETRY_MS = 2 };
    const int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int waited = 0; fd >= 0 && waited < wait_ms; waited += RETRY_MS) {
        if (flock(fd, LOCK_EX | LOCK_NB) == 0)
            return fd;
        if (errno != EWOULDBLOCK)
            break;
        usleep(1000 * RETRY_MS);
    }
    memory_auto_close(&fd);
    return -1;
}

bool path_within(const char *inner, const char *outer)
{
    const size_t length = strlen(outer);
    return strncmp(inner, outer, length) == 0 &&
           (length == 1 || inner[length] == '\0' || inner[length] == '/');
}

bool path_go_up(char *path)
{
    char *slash = strrchr(path, '/');
    if (!slash || strcmp(path, "/") == 0)
        return false;
    slash[slash == path] = '\0';
    return true;
}

char *path_join(const char *folder, const char *name)
{
    char *path = memory_checked(malloc(strlen(folder) + strlen(name) + sizeof "/"));
    stpcpy(stpcpy(stpcpy(path, strcmp(folder, "/") == 0 ? "" : folder), "/"), name);
    return path;
}

static bool resolve_components(struct path *path, const char *text);

static bool follow_link(struct path *path)
{
    char target[PATH_MAX] = {0};
    errno = ELOOP;
    if (path->links.count == MAX_LINKS)
        return false;
    if (readlink(path->text, target, sizeof target - 1) < 0)
        return false;
    memory_strings_add(&path->links, path->text);
    memory_strings_add(&path->targets, target);
    path_go_up(path->text);
    path->status.st_mode = 0;
    return resolve_components(path, target);
}

static bool resolve_component(struct path *path, const char *name)
{
    if (*name == '\0' || strcmp(name, ".") == 0)
        return true;
    if (strcmp(name, "..") == 0) {
        path_go_up(path->text);
        path->status.st_mode = 0;
        errno = ENOENT; /* After a missing folder, components are not checked for symlinks. */
        return path->exists;
    }
    char *longer = path_join(path->text, name);
    free(path->text);
    path->text = longer;
    if (!path->exists)
        return true;
    if (lstat(path->text, &path->status) < 0) {
        path->exists = false;
        return errno == ENOENT || errno == ENOTDIR || errno == EACCES;
    }
    if (S_ISLNK(path->status.st_mode))
        return follow_link(path);
    return true;
}

static bool resolve_components(struct path *path, const char *text)
{
    if (text[0] == '/')
        path->text[1] = '\0';
    AUTO_FREE char *copy = memory_string(text);
    for (char *rest = copy; rest;) {
        if (!resolve_component(path, strsep(&rest, "/")))
            return false;
    }
    return true;
}

/*
 * Most paths have no link, which the kernel can tell in one look-up instead of one for each
 * component. It stops at the first link or missing name, so ENOENT shows that no link came before.
 */
static bool resolve_without_links(const char *base, const char *text, struct path *out)
{
    AUTO_PATH struct path path = {.text = memory_string(base)};
    if (!resolve_components(&path, text)) /* With `exists` false, this only joins the names. */
        return false;
    AUTO_CLOSE const int fd = fd_open_without_links(AT_FDCWD, path.text, O_PATH);
    if (fd < 0 && errno != ENOENT)
        return false;
    path.exists = fd >= 0;
    if (path.exists && fstat(fd, &path.status) < 0)
        return false;
    *out = path;
    path = (struct path){0};
    return true;
}

bool path_resolve(const char *base, const char *text, struct path *out, struct error *error)
{
    const bool has_several_components = *text && strchr(text + 1, '/');
    if (has_several_components && resolve_without_links(base, text, out))
        return true;
    *out = (struct path){.text = memory_string(base), .exists = true};
    if (!resolve_components(out, text))
        return error_set(error, "cannot resolve %s: %m", text);
    /* The status is still unset if there was no component, or if the last one was "..". */
    if (out->exists && !out->status.st_mode)
        out->exists = lstat(out->text, &out->status) == 0;
    return true;
}

bool path_resolve_typed(const char *home, const char *text, struct path *out, struct error *error)
{
    *out = (struct path){0};
    if (text[0] == '/')
        return path_resolve("/", text, out, error);
    AUTO_FREE char *folder = getcwd(NULL, 0);
    if (!folder)
        return error_set(error, "cannot find the current folder: %m");
    /* A shell leaves the tilde alone in --read=~/x. */
    const bool in_home = home && text[0] == '~' && (text[1] == '/' || text[1] == '\0');
    AUTO_FREE char *expanded = in_home ? path_join(home, text + 1) : memory_string(text);
    return path_resolve(folder, expanded, out, error);
}

/* This compares ctime because, unlike mtime, no program can set it back. */
bool path_is_unchanged(const struct stat *before, const struct stat *now)
{
    return now->st_ino == before->st_ino && now->st_size == before->st_size &&
           now->st_ctim.tv_sec == before->st_ctim.tv_sec &&
           now->st_ctim.tv_nsec == before->st_ctim.tv_nsec;
}

bool path_read_file(const char *path, size_t limit, struct buffer *out)
{
    struct stat status;
    errno = EINVAL;
    if (stat(path, &status) < 0)
        return false;
    if (!S_ISREG(status.st_mode))
        return false;
    AUTO_CLOSE const int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return false;
    return buffer_read_file(out, fd, limit);
}

/* A short write sets no errno, so keep writing: the next write fails with the cause. */
static bool write_and_close(int fd, struct reader content)
{
    while (content.length > 0) {
        const ssize_t count = write(fd, content.data, content.length);
        if (count < 0) {
            memory_auto_close(&fd);
            return false;
        }
        reader_take(&content, (size_t)count, NULL);
    }
    return close(fd) == 0;
}

bool path_replace_file(const char *folder, const char *name, struct reader content)
{
    AUTO_FREE char *temporary = path_join(folder, ".sbx-net-XXXXXX");
    AUTO_FREE char *destination = path_join(folder, name);
    const int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return false;
    if (write_and_close(fd, content)) {
        if (rename(temporary, destination) == 0)
            return true;
    }
    const int saved_errno = errno;
    unlink(temporary);
    errno = saved_errno;
    return false;
}

static bool make_empty(int folder, const char *name, bool is_folder)
{
    if (is_folder)
        return mkdirat(folder, name, S_IRWXU) == 0;
    return mknodat(folder, name, S_IFREG | S_IRUSR | S_IWUSR, 0) == 0;
}

bool path_make_entry(int folder, const char *name, bool is_folder)
{
    struct stat status;
    for (int attempt = 0; attempt < 2; attempt++) {
        if (make_empty(folder, name, is_folder))
            return true;
        if (errno != EEXIST)
            return false;
        if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
            return false;
        if (is_folder ? S_ISDIR(status.st_mode) : S_ISREG(status.st_mode))
            return true;
        unlinkat(folder, name, S_ISDIR(status.st_mode) ? AT_REMOVEDIR : 0);
    }
    return false;
}

bool path_replace_link(int folder, const char *name, const char *target)
{
    unlinkat(folder, name, 0);
    if (symlinkat(target, folder, name) == 0)
        return true;
    return errno == EEXIST;
}

char *path_find_unsearchable_ancestor(const char *path)
{
    AUTO_FREE char *ancestor = memory_string(path);
    struct stat status;
    while (lstat(ancestor, &status) < 0) {
        if (errno != EACCES)
            return NULL;
        if (!path_go_up(ancestor))
            return NULL;
    }
    if (strcmp(ancestor, path) == 0 || status.st_uid != geteuid())
        return NULL;
    return memory_string(ancestor);
}

void path_free(struct path *path)
{
    free(path->text);
    memory_strings_free(&path->links);
    memory_strings_free(&path->targets);
    *path = (struct path){0};
}
