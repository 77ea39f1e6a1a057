#include "launcher/backend/stdio.h"

#include "common/memory.h"

#include "launcher/util/fd.h"
#include <fcntl.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/stat.h>

static int socket_option(int fd, int option)
{
    int value = -1;
    getsockopt(fd, SOL_SOCKET, option, &value, &(socklen_t){sizeof value});
    return value;
}

/* Any other socket can be aimed somewhere new, and it belongs to the host's network. */
static bool is_connected_unix_socket(int fd)
{
    struct sockaddr_storage peer;
    return socket_option(fd, SO_DOMAIN) == AF_UNIX && socket_option(fd, SO_TYPE) != SOCK_DGRAM &&
           getpeername(fd, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) == 0;
}

void stdio_fill(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
            error_fatal("cannot open /dev/null: %m");
    }
}

bool stdio_check(struct error *error)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        struct stat status;
        if (fstat(fd, &status) < 0) {
            return error_set(error, "cannot examine %s: %m", FD_STREAM_NAMES[fd]);
        } else if (S_ISDIR(status.st_mode)) {
            return error_set(error, "%s is a folder, which would lead out of the sandbox",
                             FD_STREAM_NAMES[fd]);
        } else if (S_ISSOCK(status.st_mode) && !is_connected_unix_socket(fd)) {
            return error_set(error,
                             "%s is a socket that could be aimed at any address.\n"
                             "Pass it through a pipe, for instance with cat.",
                             FD_STREAM_NAMES[fd]);
        }
    }
    return true;
}

/* A descriptor lets its holder change the file's mode and reopen it, as far as its mount allows. */
static bool needs_reopening(int fd, const char *link, const struct stat *status)
{
    const bool is_device = S_ISCHR(status->st_mode) || S_ISBLK(status->st_mode);
    const bool is_input = S_ISREG(status->st_mode) && status->st_nlink > 0 &&
                          (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY;
    return (is_device && status->st_uid == geteuid() && !isatty(fd)) ||
           (is_input && (status->st_uid == geteuid() || access(link, W_OK) == 0));
}

static bool reopen(int fd)
{
    AUTO_FREE char *link = memory_format("/proc/self/fd/%d", fd);
    struct stat before;
    if (fstat(fd, &before) < 0 || !needs_reopening(fd, link, &before))
        return false;

    char path[PATH_MAX] = {0};
    struct stat after;
    const int flags = fcntl(fd, F_GETFL) & (O_ACCMODE | O_APPEND | O_NONBLOCK);
    AUTO_CLOSE const int copy =
        readlink(link, path, sizeof path - 1) < 0 ? -1 : open(path, flags | O_NOCTTY);
    if (copy < 0 || fstat(copy, &after) < 0 || after.st_ino != before.st_ino ||
        after.st_dev != before.st_dev)
        error_fatal("cannot protect the file on %s from changes.\n"
                    "Pass it through a pipe, for instance with cat.",
                    FD_STREAM_NAMES[fd]);
    lseek(copy, lseek(fd, 0, SEEK_CUR), SEEK_SET);
    if (dup2(copy, fd) < 0)
        error_fatal("cannot replace %s: %m", FD_STREAM_NAMES[fd]);
    return true;
}

int stdio_reopen(void)
{
    reopen(STDOUT_FILENO);
    reopen(STDERR_FILENO);
    const int original = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    if (reopen(STDIN_FILENO))
        return original;
    close(original);
    return -1;
}
