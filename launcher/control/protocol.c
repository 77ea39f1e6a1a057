#include "launcher/control/protocol.h"

#include "common/memory.h"
#include "common/text.h"
#include "launcher/util/sha256.h"

enum { MAX_PACKET = 128 * 1024 };

char *wire_prefix(const struct places *places)
{
    char hash[DIGEST_TEXT_SIZE];
    digest_text(reader_of(places->state), hash);
    return memory_format("sbx-net/%u/%.16s/", geteuid(), hash);
}

socklen_t wire_address(const struct places *places, const char *run, struct sockaddr_un *out)
{
    AUTO_FREE char *prefix = wire_prefix(places);
    AUTO_FREE char *name = memory_format("%s%s", prefix, run);
    *out = (struct sockaddr_un){.sun_family = AF_UNIX};
    text_copy(out->sun_path + 1, sizeof out->sun_path - 1, name);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(out->sun_path + 1));
}

int wire_socket(void)
{
    return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

pid_t wire_peer(int fd)
{
    struct ucred peer;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
                   peer.uid == geteuid()
               ? peer.pid
               : -1;
}

bool wire_send(int fd, const json_t *packet)
{
    AUTO_FREE char *text = memory_checked(json_dumps(packet, JSON_COMPACT));
    return send(fd, text, strlen(text), MSG_NOSIGNAL) > 0;
}

json_t *wire_receive(int fd)
{
    AUTO_FREE char *text = memory_checked(malloc(MAX_PACKET));
    const ssize_t length = recv(fd, text, MAX_PACKET, 0);
    return length > 0 ? json_loadb(text, (size_t)length, 0, NULL) : NULL;
}
