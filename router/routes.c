#include "router/routes.h"

#include <linux/if.h>
#include <linux/rtnetlink.h>

/* The loopback interface has the same index in every network namespace. */
enum { LOOPBACK_INDEX = 1 };

int routes_bring_up_loopback(struct nl_sock *socket)
{
    struct ifinfomsg link = {
        .ifi_index = LOOPBACK_INDEX, .ifi_flags = IFF_UP, .ifi_change = IFF_UP};
    return nl_send_sync(socket, netlink_request(RTM_NEWLINK, 0, &link, sizeof link));
}

int routes_add_source(struct nl_sock *socket, const struct family *family)
{
    struct ifaddrmsg address = {
        .ifa_family = family->number,
        .ifa_prefixlen = (uint8_t)(8 * family->address_size),
        .ifa_flags = IFA_F_NODAD,
        .ifa_index = LOOPBACK_INDEX,
    };
    struct nl_msg *message = netlink_request(RTM_NEWADDR, NLM_F_CREATE, &address, sizeof address);
    netlink_put(message, IFA_LOCAL, family->source, family->address_size);
    return nl_send_sync(socket, message);
}

static struct nl_msg *new_local_route(const struct family *family, uint8_t table,
                                      uint8_t prefix_length, int flags)
{
    struct rtmsg route = {
        .rtm_family = family->number,
        .rtm_dst_len = prefix_length,
        .rtm_table = table,
        .rtm_protocol = RTPROT_STATIC,
        .rtm_scope = RT_SCOPE_HOST,
        .rtm_type = RTN_LOCAL,
    };
    struct nl_msg *message = netlink_request(RTM_NEWROUTE, flags, &route, sizeof route);
    netlink_put(message, RTA_OIF, &(uint32_t){LOOPBACK_INDEX}, sizeof(uint32_t));
    struct nlattr *metrics = netlink_nest(message, RTA_METRICS);
    netlink_put_string(message, RTAX_CC_ALGO, FAMILY_CONGESTION_CONTROL);
    nla_nest_end(message, metrics);
    return message;
}

int routes_add_default(struct nl_sock *socket, const struct family *family)
{
    struct nl_msg *message = new_local_route(family, RT_TABLE_MAIN, 0, NLM_F_CREATE);
    netlink_put(message, RTA_PREFSRC, family->source, family->address_size);
    return nl_send_sync(socket, message);
}

int routes_tune_loopback(struct nl_sock *socket)
{
    const struct family *family = &FAMILY_V4;
    struct nl_msg *message =
        new_local_route(family, RT_TABLE_LOCAL, (uint8_t)(8 * family->address_size), NLM_F_REPLACE);
    netlink_put(message, RTA_DST, family->loopback, family->address_size);
    netlink_put(message, RTA_PREFSRC, family->loopback, family->address_size);
    return nl_send_sync(socket, message);
}
