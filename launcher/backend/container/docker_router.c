#include "launcher/backend/container/docker_router.h"

#include "launcher/backend/container/host_socket.h"
#include "launcher/backend/netns.h"
#include "launcher/confine/privileges.h"
#include "launcher/util/packet.h"

#include <fcntl.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <poll.h>

enum { PROXY_FD, PORTS_FD, FD_COUNT };

bool docker_router_set_up(struct docker_router *router, const struct sandbox_spec *spec,
                          struct error *error)
{
    struct router_ports ports = spec->ports;
    AUTO_PACKET_FDS struct packet_fds fds = {
        {[PROXY_FD] = spec->proxy, [PORTS_FD] = spec->ports_channel}, FD_COUNT};
    if (!packet_send(router->channel, &ports, sizeof ports, &fds))
        return error_set(error, "cannot reach the router's container: %m");
    struct message ready;
    AUTO_CLOSE int netns = -1;
    if (!message_await(router->channel, ROUTE_SANDBOX_TO_SUPERVISOR, -1, &ready, &netns))
        return error_set(error, "the container cannot reach the proxy, so the command was not "
                                "started");
    const bool has_netns = fstat(netns, &router->netns) == 0;
    if (ready.type != MESSAGE_SANDBOX_READY || !has_netns)
        return error_set(error, "the router's container sent a wrong reply");
    router->capturing = ready.as.ready.capturing;
    return true;
}

bool docker_router_has(const struct docker_router *router, pid_t pid)
{
    AUTO_FREE char *path = memory_format("/proc/%d/ns/net", pid);
    struct stat netns;
    if (stat(path, &netns) < 0)
        return false;
    return netns.st_dev == router->netns.st_dev && netns.st_ino == router->netns.st_ino;
}

/* A new namespace also gets an idle interface from each tunnel module that is loaded. */
static bool has_only_loopback(void)
{
    struct ifaddrs *interfaces;
    if (getifaddrs(&interfaces) < 0)
        error_fatal("cannot list the container's network interfaces: %m");
    bool has_other = false;
    for (const struct ifaddrs *item = interfaces; item; item = item->ifa_next)
        has_other |= (item->ifa_flags & (IFF_UP | IFF_LOOPBACK)) == IFF_UP;
    freeifaddrs(interfaces);
    return !has_other;
}

static void set_up(int host, struct router_ports ports, const struct packet_fds *fds)
{
    if (!has_only_loopback())
        error_fatal(
            "Docker gave the container a network interface, so the command was not started");
    struct router router;
    struct error error;
    if (!router_set_up(ports, &router, &error))
        error_fatal("%s", error.text);
    /* This socket could change the rules, and the supervisor has no right to read through it. */
    memory_auto_close(&router.netfilter);
    router.netfilter = -1;
    privileges_drop();
    netns_send_listeners(&router, fds->items[PROXY_FD]);
    netns_send_netfilter(&router, fds->items[PORTS_FD]);
    AUTO_CLOSE const int netns = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
    message_send(host, &(struct message){MESSAGE_SANDBOX_READY, .as.ready = {router.capturing}},
                 netns);
}

void docker_router_main(const char *program)
{
    const int host = host_socket_connect(program);
    struct router_ports ports;
    struct packet_fds fds;
    if (!packet_await(host, &ports, sizeof ports, &fds))
        _exit(ERROR_EXIT_STATUS);
    if (fds.count != FD_COUNT)
        error_fatal("the router's container did not get its channels");
    set_up(host, ports, &fds);

    enum { HOST, PORTS };
    struct pollfd watched[] = {
        [HOST] = {host, POLLIN, 0}, [PORTS] = {fds.items[PORTS_FD], POLLIN, 0}};
    while (TEMP_FAILURE_RETRY(poll(watched, COUNT_OF(watched), -1)) > 0) {
        if (watched[HOST].revents)
            break;
        if (!netns_serve_socket(watched[PORTS].fd))
            watched[PORTS].fd = -1;
    }
    _exit(0);
}
