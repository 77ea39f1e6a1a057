#include "proxy/dns/local_addresses.h"

#include "common/memory.h"

#include <ifaddrs.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>

static bool start_watching(struct local_addresses *interfaces)
{
    const struct sockaddr_nl groups = {.nl_family = AF_NETLINK,
                                       .nl_groups = RTMGRP_IPV4_IFADDR | RTMGRP_IPV6_IFADDR};
    const int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_ROUTE);
    if (fd < 0 || bind(fd, (const struct sockaddr *)&groups, sizeof groups) < 0) {
        memory_auto_close(&fd);
        return false;
    }
    *interfaces = (struct local_addresses){.watching = true, .changes = fd, .stale = true};
    return true;
}

static bool read_addresses(struct own_addresses *own)
{
    struct ifaddrs *list;
    if (getifaddrs(&list) < 0)
        return false;
    free(own->items);
    *own = (struct own_addresses){0};
    for (const struct ifaddrs *item = list; item; item = item->ifa_next) {
        struct address address;
        if (item->ifa_addr && address_from_socket(item->ifa_addr, &address, NULL))
            MEMORY_APPEND(own->items, own->count, address);
    }
    freeifaddrs(list);
    return true;
}

const struct own_addresses *local_addresses_get(struct local_addresses *interfaces)
{
    if (!interfaces->watching && !start_watching(interfaces))
        return NULL;
    char ignored;
    while (recv(interfaces->changes, &ignored, sizeof ignored, 0) >= 0 || errno == ENOBUFS)
        interfaces->stale = true;
    if (interfaces->stale && !read_addresses(&interfaces->addresses))
        return NULL;
    interfaces->stale = false;
    return &interfaces->addresses;
}

void local_addresses_free(struct local_addresses *interfaces)
{
    if (interfaces->watching)
        close(interfaces->changes);
    free(interfaces->addresses.items);
    *interfaces = (struct local_addresses){0};
}
