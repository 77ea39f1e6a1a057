#include "router/netlink.h"

#include "common/memory.h"

#include <arpa/inet.h>
#include <string.h>

struct nl_sock *netlink_open(int protocol)
{
    struct nl_sock *socket = memory_checked(nl_socket_alloc());
    if (nl_connect(socket, protocol) < 0) {
        nl_socket_free(socket);
        return NULL;
    }
    nl_socket_disable_seq_check(socket);
    nl_socket_disable_msg_peek(socket);
    return socket;
}

void netlink_auto_close(struct nl_sock *const *socket)
{
    nl_socket_free(*socket);
}

static void require_success(int result)
{
    if (result < 0)
        error_fatal("cannot build a netlink message: %s", nl_geterror(result));
}

struct nl_msg *netlink_request(int type, int flags, void *header, size_t header_size)
{
    struct nl_msg *message = memory_checked(nlmsg_alloc_simple(type, NLM_F_REQUEST | flags));
    require_success(nlmsg_append(message, header, header_size, NLMSG_ALIGNTO));
    return message;
}

void netlink_put(struct nl_msg *message, int type, const void *bytes, size_t length)
{
    require_success(nla_put(message, type, (int)length, bytes));
}

void netlink_put_string(struct nl_msg *message, int type, const char *text)
{
    netlink_put(message, type, text, strlen(text) + 1);
}

void netlink_put_be32(struct nl_msg *message, int type, uint32_t value)
{
    netlink_put(message, type, &(uint32_t){htonl(value)}, sizeof value);
}

struct nlattr *netlink_nest(struct nl_msg *message, int type)
{
    return memory_checked(nla_nest_start(message, type | NLA_F_NESTED));
}
