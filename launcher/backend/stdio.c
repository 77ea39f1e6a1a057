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

/* Any other socket belongs to the host's network, and could be pointed at a new address. */
static bool is_connected_unix_socket(int fd)
{
    if (socket_option(fd, SO_DOMAIN) != AF_UNIX)
        return false;
    if (socket_option(fd, SO_TYPE) == SOCK_DGRAM)
        return false;
    struct sockaddr_storage peer;
    return getpeername(fd, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) == 0;
}

void stdio_open_closed(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) >= 0)
            continue;
        if (open("/dev/null", O_RDWR) != fd)
            error_fatal("cannot open /dev/null: %m");
    }
}

bool stdio_check(struct error *error)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        struct stat status;
        if (fstat(fd, &status) < 0)
            return error_set(error, "cannot examine %s: %m", FD_STREAM_NAMES[fd]);
        if (S_ISDIR(status.st_mode))
            return error_set(error, "%s is a folder, which would lead out of the sandbox",
                             FD_STREAM_NAMES[fd]);
        if (!S_ISSOCK(status.st_mode))
            continue;
        if (!is_connected_unix_socket(fd))
            return error_set(error,
                             "%s is a socket that could be aimed at any address.\n"
                             "Pass it through a pipe, for instance with cat.",
                             FD_STREAM_NAMES[fd]);
    }
    return true;
}

/*
 * Whoever holds a descriptor can change the file's mode and reopen the file for writing, unless the
 * descriptor was opened through a read-only mount.
 */
static bool needs_reopening(int fd, const char *link, const struct stat *status)
{
    const bool is_owner = status->st_uid == geteuid();
    if (S_ISCHR(status->st_mode) || S_ISBLK(status->st_mode))
        return is_owner && !isatty(fd);
    if (!S_ISREG(status->st_mode) || status->st_nlink == 0)
        return false;
    if ((fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
        return false;
    if (is_owner)
        return true;
    return access(link, W_OK) == 0;
}

bool stdio_needs_protection(int fd)
{
    AUTO_FREE char *link = memory_format("/proc/self/fd/%d", fd);
    struct stat status;
    if (fstat(fd, &status) < 0)
        return true;
    return needs_reopening(fd, link, &status);
}

static int open_link_target(const char *link, int flags)
{
    char path[PATH_MAX] = {0};
    if (readlink(link, path, sizeof path - 1) < 0)
        return -1;
    return open(path, flags | O_NOCTTY);
}

static bool is_same_file(int fd, const struct stat *expected)
{
    if (fd < 0)
        return false;
    struct stat status;
    if (fstat(fd, &status) < 0)
        return false;
    return status.st_ino == expected->st_ino && status.st_dev == expected->st_dev;
}

/* Returns whether the stream was replaced. */
static bool reopen(int fd)
{
    AUTO_FREE char *link = memory_format("/proc/self/fd/%d", fd);
    struct stat before;
    if (fstat(fd, &before) < 0)
        return false;
    if (!needs_reopening(fd, link, &before))
        return false;

    const int flags = fcntl(fd, F_GETFL) & (O_ACCMODE | O_APPEND | O_NONBLOCK);
    AUTO_CLOSE const int copy = open_link_target(link, flags);
    if (!is_same_file(copy, &before))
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

bool stdio_take_foreground(int terminal)
{
    if (setpgid(0, 0) < 0)
        return false;
    if (terminal < 0)
        return true;
    return tcsetpgrp(terminal, getpid()) == 0;
}

bool stdio_has_only_terminals(void)
{
    return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && isatty(STDERR_FILENO);
}
