#include "launcher/control/protocol.h"

#include "common/memory.h"
#include "common/text.h"
#include "launcher/util/sha256.h"

enum { MAX_PACKET = 128 * 1024 };

char *control_prefix(const struct xdg_dirs *xdg)
{
    char hash[SHA256_HEX_SIZE];
    sha256_hex(reader_of(xdg->state), hash);
    return memory_format("sbx-net/%u/%.16s/", geteuid(), hash);
}

socklen_t control_address(const struct xdg_dirs *xdg, const char *run, struct sockaddr_un *out)
{
    AUTO_FREE char *prefix = control_prefix(xdg);
    AUTO_FREE char *name = memory_format("%s%s", prefix, run);
    *out = (struct sockaddr_un){.sun_family = AF_UNIX};
    text_copy(out->sun_path + 1, sizeof out->sun_path - 1, name);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(out->sun_path + 1));
}

int control_socket(void)
{
    return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

pid_t control_peer(int fd)
{
    struct ucred peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) < 0)
        return -1;
    return peer.uid == geteuid() ? peer.pid : -1;
}

bool control_send(int fd, const json_t *packet, const struct packet_fds *fds)
{
    AUTO_FREE char *text = memory_checked(json_dumps(packet, JSON_COMPACT));
    return packet_send(fd, text, strlen(text), fds);
}

json_t *control_receive(int fd, struct packet_fds *fds)
{
    AUTO_FREE char *text = memory_checked(malloc(MAX_PACKET));
    const ssize_t length = packet_receive(fd, text, MAX_PACKET, fds);
    if (length <= 0)
        return NULL;
    return json_loadb(text, (size_t)length, 0, NULL);
}
