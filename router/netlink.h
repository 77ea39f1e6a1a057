/* Builds netlink messages. Running out of room in a message is a bug, and ends the process. */
#pragma once

#include <netlink/attr.h>
#include <netlink/msg.h>
#include <netlink/netlink.h>

#define AUTO_NETLINK __attribute__((cleanup(netlink_auto_close)))

/* Returns NULL if the kernel does not offer `protocol`. */
struct nl_sock *netlink_open(int protocol);
void netlink_auto_close(struct nl_sock *const *socket);

/* Starts a request with its family-specific header. */
struct nl_msg *netlink_request(int type, int flags, void *header, size_t header_size);

void netlink_put(struct nl_msg *message, int type, const void *bytes, size_t length);
void netlink_put_string(struct nl_msg *message, int type, const char *text);

/* Adds a number in network byte order, as nftables requires. */
void netlink_put_be32(struct nl_msg *message, int type, uint32_t value);

/* Opens a nested attribute, which nla_nest_end closes. */
struct nlattr *netlink_nest(struct nl_msg *message, int type);
