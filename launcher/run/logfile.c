#include "launcher/run/logfile.h"

#include <fcntl.h>

/* We append with the user's rights, so a link planted by an earlier run could aim that anywhere. */
static bool check_existing(const struct grants *grants, const struct path *path,
                           struct error *error)
{
    for (size_t i = 0; i < path->links.count; i++) {
        if (grants_writable_tree(grants, path->links.items[i]))
            return error_set(error,
                             "--log: %s is a link in a writable folder; name the file itself",
                             path->links.items[i]);
    }
    if (path->exists && !S_ISREG(path->status.st_mode))
        return error_set(error, "--log: %s is not a regular file", path->text);
    if (path->exists && path->status.st_nlink > 1)
        return error_set(error, "--log: %s has a second name, by which the command might change it",
                         path->text);
    return true;
}

int logfile_open(const struct settings *settings, const struct xdg_dirs *xdg,
                 const struct grants *grants, const char *run, struct path *out,
                 struct error *error)
{
    AUTO_FREE char *own = memory_format("%s/%s.jsonl", xdg->logs, run);
    if (!grants_resolve_path(grants, "--log", settings->log ? settings->log : own, out, error) ||
        !check_existing(grants, out, error))
        return -1;
    const int flags = O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    const int fd = open(out->text, flags | (settings->log ? 0 : O_EXCL), S_IRUSR | S_IWUSR);
    out->exists = fd >= 0 && fstat(fd, &out->status) == 0;
    if (fd < 0)
        error_format(error, "cannot open the audit log %s: %m", out->text);
    else /* where a file system has no locks, scan_is_live errs on the side of keeping */
        fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK});
    return fd;
}
