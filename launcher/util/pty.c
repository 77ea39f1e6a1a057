#include "launcher/util/pty.h"

#include "common/error.h"
#include "launcher/util/fd.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

int pty_open(const struct pty_request *request, int *slave)
{
    const int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
    if (master < 0 || unlockpt(master) < 0 ||
        (*slave = open(ptsname(master), O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0 ||
        ioctl(*slave, TIOCSCTTY, 0) < 0 || ioctl(*slave, TIOCSWINSZ, &request->size) < 0 ||
        (request->has_modes && tcsetattr(*slave, TCSANOW, &request->modes) < 0))
        error_fatal("cannot make a terminal in the sandbox: %m");
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (isatty(fd) && dup2(*slave, fd) < 0)
            error_fatal("cannot replace %s: %m", FD_STREAM_NAMES[fd]);
    }
    return master;
}
