#include "launcher/config/project_lock.h"

#include "launcher/util/path.h"
#include "launcher/util/sha256.h"

#include <fcntl.h>

/* The offset fits in 31 bits. Two projects that share one only make `clean` keep more. */
enum { OFFSET_DIGITS = 7 };

static const char LOCK_FILE[] = "projects.lock";

static int lock_project(const struct xdg_dirs *xdg, const char *name, int command, short type)
{
    struct flock range = {.l_type = type};
    if (name) {
        char hash[SHA256_HEX_SIZE];
        sha256_hex(reader_of(name), hash);
        hash[OFFSET_DIGITS] = '\0';
        range.l_start = strtol(hash, NULL, 16);
        range.l_len = 1;
    }
    AUTO_FREE char *path = path_join(xdg->state, LOCK_FILE);
    const int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0)
        return -1;
    if (fcntl(fd, command, &range) == 0)
        return fd;
    memory_auto_close(&fd);
    return -1;
}

bool project_lock_share(const struct xdg_dirs *xdg, const char *root, struct error *error)
{
    AUTO_FREE char *name = sha256_file_name(root);
    if (lock_project(xdg, name, F_OFD_SETLKW, F_RDLCK) < 0)
        return error_set(error, "cannot lock %s/%s: %m", xdg->state, LOCK_FILE);
    return true;
}

int project_lock_take(const struct xdg_dirs *xdg, const char *name)
{
    return lock_project(xdg, name, F_OFD_SETLK, F_WRLCK);
}
