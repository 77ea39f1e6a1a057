#include "launcher/backend/container/host_socket.h"

#include "launcher/util/path.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

enum { SOCKET_TYPE = SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK };

/* The folder's own path may be too long for a socket's address. */
static bool bind_in(int listener, const char *folder)
{
    AUTO_CLOSE const int place = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (place < 0)
        return false;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" HOST_SOCKET_NAME,
             place);
    if (bind(listener, (const struct sockaddr *)&address, sizeof address) < 0)
        return false;
    if (fchmodat(place, HOST_SOCKET_NAME, DEFFILEMODE, 0) < 0)
        return false;
    return listen(listener, 1) == 0;
}

int host_socket_listen(const char *folder, struct error *error)
{
    const int listener = socket(AF_UNIX, SOCKET_TYPE, 0);
    if (bind_in(listener, folder))
        return listener;
    error_format(error, "cannot make a socket in %s: %m", folder);
    memory_auto_close(&listener);
    return -1;
}

int host_socket_accept(int listener, const char *folder)
{
    const int channel = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    close(listener);
    AUTO_FREE char *path = path_join(folder, HOST_SOCKET_NAME);
    unlink(path);
    return channel;
}

int host_socket_connect(const char *program)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%.*s" HOST_SOCKET_NAME,
             (int)(basename(program) - program), program);
    const int channel = socket(AF_UNIX, SOCKET_TYPE, 0);
    if (connect(channel, (const struct sockaddr *)&address, sizeof address) < 0)
        error_fatal("the container cannot reach sbx-net on the host: %m");
    return channel;
}
