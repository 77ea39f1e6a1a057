#include "proxy/dns/local_addresses.h"

#include "common/memory.h"

#include <ifaddrs.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>

static bool start_watching(struct local_addresses *local)
{
    const struct sockaddr_nl groups = {.nl_family = AF_NETLINK,
                                       .nl_groups = RTMGRP_IPV4_IFADDR | RTMGRP_IPV6_IFADDR};
    const int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_ROUTE);
    if (fd < 0)
        return false;
    if (bind(fd, (const struct sockaddr *)&groups, sizeof groups) < 0) {
        memory_auto_close(&fd);
        return false;
    }
    *local = (struct local_addresses){.watching = true, .changes = fd, .stale = true};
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
        if (!item->ifa_addr)
            continue;
        if (address_from_socket(item->ifa_addr, &address, NULL))
            MEMORY_APPEND(own->items, own->count, address);
    }
    freeifaddrs(list);
    return true;
}

/* Consumes one netlink notification. ENOBUFS means that some were lost, so it counts as one. */
static bool take_change(int fd)
{
    char ignored;
    if (recv(fd, &ignored, sizeof ignored, 0) >= 0)
        return true;
    return errno == ENOBUFS;
}

const struct own_addresses *local_addresses_get(struct local_addresses *local)
{
    if (!local->watching) {
        if (!start_watching(local))
            return NULL;
    }
    while (take_change(local->changes))
        local->stale = true;
    if (!local->stale)
        return &local->addresses;
    if (!read_addresses(&local->addresses))
        return NULL;
    local->stale = false;
    return &local->addresses;
}

void local_addresses_free(struct local_addresses *local)
{
    if (local->watching)
        close(local->changes);
    free(local->addresses.items);
    *local = (struct local_addresses){0};
}
