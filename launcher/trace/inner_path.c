#include "launcher/trace/inner_path.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

/* One step is one look-up, of the path, of a folder above it or of a link's target. */
enum { MAX_STEPS = 128 };

/* A look-up with ".." fails with EAGAIN if anything on the machine is renamed meanwhile. */
enum { MAX_ATTEMPTS = 64 };

int inner_path_open(int root, const char *path, int flags)
{
    const struct open_how how = {.flags = (unsigned)(O_PATH | O_CLOEXEC | flags),
                                 .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    int fd = -1;
    errno = EAGAIN;
    for (int i = 0; i < MAX_ATTEMPTS && fd < 0 && errno == EAGAIN; i++)
        fd = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
    return fd;
}

static char *read_link(int folder, const char *name)
{
    char target[PATH_MAX] = {0};
    if (readlinkat(folder, name, target, sizeof target - 1) <= 0)
        return NULL;
    return memory_string(target);
}

static bool resolve(int root, const char *path, bool follows, unsigned *steps,
                    struct inner_path *out);

/* `folder` is resolved, and has no file of this name, though it may have a dangling link. */
static bool resolve_name(int root, const struct inner_path *folder, const char *name,
                         unsigned *steps, struct inner_path *out)
{
    AUTO_FREE char *path = path_join(folder->text, name);
    AUTO_CLOSE const int link = inner_path_open(root, path, O_NOFOLLOW);
    AUTO_FREE char *target = read_link(link, "");
    if (!target) {
        *out = (struct inner_path){.text = memory_string(path), .has_parent = folder->exists};
        return true;
    }
    AUTO_FREE char *next = *target == '/' ? memory_string(target) : path_join(folder->text, target);
    return resolve(root, next, true, steps, out);
}

static bool resolve_missing(int root, const char *path, unsigned *steps, struct inner_path *out)
{
    AUTO_FREE char *above = memory_string(path);
    if (!path_go_up(above))
        return false;
    const char *name = strrchr(path, '/') + 1;
    if (strcmp(name, "..") == 0)
        return false;
    if (!*name || strcmp(name, ".") == 0)
        return resolve(root, above, true, steps, out);
    struct inner_path folder;
    if (!resolve(root, above, true, steps, &folder))
        return false;
    const bool is_resolved = resolve_name(root, &folder, name, steps, out);
    free(folder.text);
    return is_resolved;
}

static bool resolve(int root, const char *path, bool follows, unsigned *steps,
                    struct inner_path *out)
{
    if (++*steps > MAX_STEPS)
        return false;
    AUTO_CLOSE const int file = inner_path_open(root, path, follows ? 0 : O_NOFOLLOW);
    if (file < 0)
        return resolve_missing(root, path, steps, out);
    AUTO_FREE char *link = memory_format("/proc/self/fd/%d", file);
    *out = (struct inner_path){read_link(AT_FDCWD, link), .exists = true, .has_parent = true};
    return out->text != NULL;
}

bool inner_path_resolve(int root, const char *path, bool follows, struct inner_path *out)
{
    unsigned steps = 0;
    return resolve(root, path, follows, &steps, out);
}

bool inner_path_is_program(int root, const char *path)
{
    /* The tracer is not in the sandbox's PID namespace, so /proc/self leads nowhere for it. */
    if (path_within(path, "/proc") || path_within(path, "/dev/fd"))
        return true;
    AUTO_CLOSE const int file = inner_path_open(root, path, 0);
    struct stat status;
    if (fstat(file, &status) < 0)
        return false;
    return S_ISREG(status.st_mode) && faccessat(file, "", X_OK, AT_EMPTY_PATH | AT_EACCESS) == 0;
}
