#include "launcher/util/pty.h"

#include "common/error.h"
#include "launcher/util/fd.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static bool set_up_slave(int master, const struct pty_request *request, int *slave)
{
    if (unlockpt(master) < 0)
        return false;
    *slave = open(ptsname(master), O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (*slave < 0)
        return false;
    if (ioctl(*slave, TIOCSWINSZ, &request->size) < 0)
        return false;
    if (!request->has_modes)
        return true;
    return tcsetattr(*slave, TCSANOW, &request->modes) == 0;
}

int pty_create(const struct pty_request *request, int *slave)
{
    const int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
    if (master < 0)
        error_fatal("cannot make a terminal in the sandbox: %m");
    if (!set_up_slave(master, request, slave))
        error_fatal("cannot make a terminal in the sandbox: %m");
    return master;
}

int pty_open(const struct pty_request *request, int *slave)
{
    const int master = pty_create(request, slave);
    if (ioctl(*slave, TIOCSCTTY, 0) < 0)
        error_fatal("cannot make a terminal in the sandbox: %m");
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (!isatty(fd))
            continue;
        if (dup2(*slave, fd) < 0)
            error_fatal("cannot replace %s: %m", FD_STREAM_NAMES[fd]);
    }
    return master;
}
