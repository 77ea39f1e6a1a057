#include "proxy/gate/loopback.h"

#include "common/memory.h"
#include "common/message.h"

#include <sys/utsname.h>

enum { LOOPBACK_FIRST_BYTE = 127 };

static bool is_own_name(struct loopback *loopback, const struct host *host)
{
    if (!*loopback->own_name.text) {
        struct utsname system = {0};
        uname(&system);
        if (!host_parse(reader_of(system.nodename), &loopback->own_name, NULL))
            loopback->own_name = (struct host){.text = "localhost"};
    }
    return host_equal(host, &loopback->own_name);
}

size_t loopback_addresses(struct loopback *loopback, const struct host *host,
                          struct address out[LOOPBACK_MAX_ADDRESSES])
{
    if (host->is_address) {
        const struct address *address = &host->address;
        const bool is_unspecified =
            address_equal(address, &(struct address){.family = address->family});
        out[0] = is_unspecified ? ADDRESS_LOOPBACKS[address->family] : *address;
        if (out->family == ADDRESS_V4)
            return out->bytes[0] == LOOPBACK_FIRST_BYTE;
        return address_equal(out, &ADDRESS_LOOPBACKS[ADDRESS_V6]);
    }
    memcpy(out, ADDRESS_LOOPBACKS, sizeof ADDRESS_LOOPBACKS);
    if (host_is_localhost(host))
        return COUNT_OF(ADDRESS_LOOPBACKS);
    /* Debian's /etc/hosts gives the host name this address, so a server may have bound to it. */
    out[COUNT_OF(ADDRESS_LOOPBACKS)] = (struct address){ADDRESS_V4, {127, 0, 1, 1}};
    return is_own_name(loopback, host) ? LOOPBACK_MAX_ADDRESSES : 0;
}

/* Only one request is open at a time, so that requests never fill the supervisor's channel. */
static enum loopback_result request_socket(struct loopback *loopback, enum address_family family,
                                           struct waiter *waiter)
{
    if (!loopback->is_requested) {
        const struct message request = {
            MESSAGE_SOCKET_WANTED,
            .as.socket_request = {family == ADDRESS_V4 ? AF_INET : AF_INET6}};
        if (!message_send(loopback->supervisor, &request, -1))
            return LOOPBACK_BUSY;
        loopback->is_requested = true;
        loopback->requested_family = family;
    }
    wait_queue_join(waiter, &loopback->waiters);
    return LOOPBACK_PENDING;
}

enum loopback_result loopback_take_sockets(struct loopback *loopback,
                                           const struct address *addresses, size_t count,
                                           struct waiter *waiter, int *out)
{
    size_t needed[] = {[ADDRESS_V4] = 0, [ADDRESS_V6] = 0};
    for (size_t i = 0; i < count; i++) {
        const enum address_family family = addresses[i].family;
        if (++needed[family] > loopback->counts[family])
            return request_socket(loopback, family, waiter);
    }
    for (size_t i = 0; i < count; i++) {
        const enum address_family family = addresses[i].family;
        out[i] = loopback->sockets[family][--loopback->counts[family]];
    }
    return LOOPBACK_TAKEN;
}

void loopback_add_socket(struct loopback *loopback, int fd)
{
    if (!loopback->is_requested)
        error_fatal("the proxy got a message that it did not expect");
    loopback->is_requested = false;
    const enum address_family family = loopback->requested_family;
    loopback->sockets[family][loopback->counts[family]++] = fd;
    wait_queue_wake_all(&loopback->waiters);
}
