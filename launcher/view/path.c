#include "launcher/view/path.h"

#include <limits.h>
#include <string.h>

enum { MAX_LINKS = 40 };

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
    return memory_format("%s/%s", strcmp(folder, "/") == 0 ? "" : folder, name);
}

static bool walk(struct path *path, const char *text);

static bool follow_link(struct path *path)
{
    char target[PATH_MAX] = {0};
    errno = ELOOP;
    if (path->links.count == MAX_LINKS || readlink(path->text, target, sizeof target - 1) < 0)
        return false;
    memory_strings_add(&path->links, path->text);
    memory_strings_add(&path->targets, target);
    path_go_up(path->text);
    return walk(path, target);
}

static bool step(struct path *path, const char *name)
{
    if (*name == '\0' || strcmp(name, ".") == 0)
        return true;
    if (strcmp(name, "..") == 0) {
        path_go_up(path->text);
        errno = ENOENT; /* what lies above a missing folder was never checked for links */
        return path->exists;
    }
    char *longer = path_join(path->text, name);
    free(path->text);
    path->text = longer;
    if (!path->exists)
        return true;
    if (lstat(path->text, &path->status) == 0)
        return !S_ISLNK(path->status.st_mode) || follow_link(path);
    path->exists = false;
    return errno == ENOENT || errno == ENOTDIR || errno == EACCES;
}

static bool walk(struct path *path, const char *text)
{
    if (text[0] == '/')
        path->text[1] = '\0';
    AUTO_FREE char *copy = memory_string(text);
    for (char *rest = copy; rest;) {
        if (!step(path, strsep(&rest, "/")))
            return false;
    }
    return true;
}

bool path_resolve(const char *base, const char *text, struct path *out, struct error *error)
{
    *out = (struct path){.text = memory_string(base), .exists = true};
    if (!walk(out, text))
        return error_set(error, "cannot resolve %s: %m", text);
    out->exists = out->exists && lstat(out->text, &out->status) == 0;
    return true;
}

void path_free(struct path *path)
{
    free(path->text);
    memory_strings_free(&path->links);
    memory_strings_free(&path->targets);
    *path = (struct path){0};
}
