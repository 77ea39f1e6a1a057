#include "proxy/proxy.h"

#include "allowlist/serialize.h"
#include "common/clock.h"
#include "common/memory.h"
#include "common/text.h"
#include "proxy/conn/listener.h"
#include "proxy/metrics_server.h"

#include <sys/resource.h>

enum {
    MAX_LISTENERS = 16 + 2 * MESSAGE_MAX_FORWARDS,
    /* These descriptors are kept for listeners, pipes, DNS, and refusing connections when full. */
    RESERVED_DESCRIPTORS = 224,
};

struct proxy {
    struct gate gate;
    struct connections connections;
    struct dns_server dns_server;
    struct listener listeners[MAX_LISTENERS];
    size_t listener_count;
    struct metrics_server *metrics_server; /* or NULL */
    int inbound_outer; /* kept until MESSAGE_INBOUND_INNER brings the other socket */
};

/* A connection is accepted only while a descriptor is left for its other side. */
static size_t connection_limit(void)
{
    struct rlimit limit;
    const int result = getrlimit(RLIMIT_NOFILE, &limit);
    if (result < 0 || limit.rlim_cur <= RESERVED_DESCRIPTORS)
        error_fatal("the proxy needs more than %d open files; raise ulimit -n",
                    RESERVED_DESCRIPTORS);
    const rlim_t pairs = (limit.rlim_cur - RESERVED_DESCRIPTORS) / 2;
    return pairs < CONNECTION_MAX_COUNT ? (size_t)pairs : CONNECTION_MAX_COUNT;
}

static void add_listener(struct proxy *proxy, enum socket_role role, uint16_t host_port, int fd)
{
    if (fd < 0 || proxy->listener_count == MAX_LISTENERS)
        error_fatal("the proxy got a message that it did not expect");
    struct listener *listener = &proxy->listeners[proxy->listener_count++];
    proxy->connections.has_sandbox |= role == SOCKET_HTTP;
    listener->role = role;
    listener->host_port = host_port;
    listener->connections = &proxy->connections;
    listener->dns_server = &proxy->dns_server;
    listener_start(listener, fd);
}

static void receive_listeners(struct proxy *proxy, int sandbox)
{
    struct message message;
    for (int fd; message_await(sandbox, ROUTE_SANDBOX_TO_PROXY, -1, &message, &fd);)
        add_listener(proxy, message.as.listener.role, 0, fd);
    close(sandbox);
}

static void begin_shutdown(struct proxy *proxy)
{
    if (proxy->gate.unlisted == UNLISTED_ASK)
        proxy->gate.unlisted = UNLISTED_DENY;
    if (proxy->metrics_server)
        metrics_server_report_stopping(proxy->metrics_server);
    ask_clear(&proxy->gate.asks);
    gate_set_paused(&proxy->gate, false);
    for (size_t i = 0; i < proxy->listener_count; i++)
        listener_drain(&proxy->listeners[i]);
    connection_drain_all(&proxy->connections);
    event_base_loopexit(proxy->gate.base, CLOCK_AFTER(CONNECTION_LINGER_MS));
}

static void load_rules(struct proxy *proxy, int fd)
{
    AUTO_CLOSE const int file = fd;
    AUTO_BUFFER struct buffer bytes = {0};
    struct policy *policy = NULL;
    if (buffer_read_file(&bytes, file, SIZE_MAX / 2))
        policy = serialize_parse_policy(buffer_bytes(&bytes));
    if (!policy)
        error_fatal("the proxy cannot read the new rules");
    gate_set_policy(&proxy->gate, policy);
    connection_wake_all(&proxy->connections);
}

static void load_secret(const struct secrets *secrets, uint32_t index, int fd)
{
    AUTO_CLOSE const int file = fd;
    AUTO_ERASED_BUFFER struct buffer value = buffer_for_secret(SECRETS_MAX_VALUE);
    lseek(file, 0, SEEK_SET);
    const bool is_read = buffer_read_file(&value, file, SECRETS_MAX_VALUE);
    if (!is_read || index >= secrets->count)
        error_fatal("the proxy cannot read a secret's new value");
    secrets_set_value(&secrets->items[index], buffer_bytes(&value));
}

static void report_placeholders(const struct secrets *secrets, int supervisor)
{
    for (size_t i = 0; i < secrets->count; i++) {
        if (!secrets->items[i].was_in_url)
            continue;
        struct message message = {MESSAGE_PLACEHOLDER_IN_URL, .as.placeholder = {{0}}};
        text_copy(message.as.placeholder.name, MESSAGE_TEXT_SIZE, secrets->items[i].name);
        message_send(supervisor, &message, -1);
    }
}

static void on_supervisor(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    struct proxy *proxy = context;
    struct message message;
    int file = -1;
    const enum message_result result =
        message_receive(fd, ROUTE_SUPERVISOR_TO_PROXY, &message, &file);
    if (result == MESSAGE_CLOSED)
        event_base_loopbreak(proxy->gate.base);
    if (result != MESSAGE_RECEIVED)
        return;
    if (message.type == MESSAGE_RULES)
        load_rules(proxy, file);
    if (message.type == MESSAGE_SECRET)
        load_secret(proxy->gate.secrets, message.as.secret.index, file);
    if (message.type == MESSAGE_HOST_PORT)
        add_listener(proxy, SOCKET_HOST_PORT, message.as.forward.host_port, file);
    if (message.type == MESSAGE_INBOUND_OUTER)
        proxy->inbound_outer = file;
    if (message.type == MESSAGE_INBOUND_INNER)
        connection_start_inbound(&proxy->connections, message.as.forward.host_port, file,
                                 proxy->inbound_outer);
    if (message.type == MESSAGE_INNER_SOCKET)
        loopback_add_socket(&proxy->gate.loopback, file);
    if (message.type == MESSAGE_LATE_HELPER)
        proxy->connections.late_helper = file;
    if (message.type == MESSAGE_TRACER)
        proxy->gate.client_programs = client_programs_new(proxy->gate.base, file);
    if (message.type == MESSAGE_ANSWER)
        ask_take_answer(&proxy->gate.asks, &message.as.answer);
    if (message.type == MESSAGE_PAUSE || message.type == MESSAGE_RESUME)
        gate_set_paused(&proxy->gate, message.type == MESSAGE_PAUSE);
    if (message.type == MESSAGE_FINISH)
        begin_shutdown(proxy);
}

static void join_gateway(struct proxy *proxy, const struct proxy_settings *settings)
{
    proxy->gate.access_log.shared = settings->gateway->counters;
    proxy->connections.balancers = settings->gateway->balancers;
    proxy->connections.balancer_count = settings->gateway->balancer_count;
    if (settings->gateway->metrics_listener >= 0)
        proxy->metrics_server =
            metrics_server_new(proxy->gate.base, settings->gateway, settings->audit);
}

static struct proxy *start(const struct proxy_settings *settings)
{
    struct proxy *proxy = memory_zeroed(sizeof *proxy);
    struct gate *gate = &proxy->gate;
    gate->base = event_base_new();
    if (!gate->base || !(event_base_get_features(gate->base) & EV_FEATURE_ET))
        error_fatal("the proxy cannot use epoll");
    gate->policy = settings->policy;
    gate->unlisted = settings->unlisted;
    gate->asks.supervisor = settings->supervisor;
    gate->loopback.supervisor = settings->supervisor;
    gate->route = settings->route;
    gate->secrets = settings->inspection.secrets;
    gate->is_strict = settings->is_strict;
    gate->inspector = settings->inspector;
    gate->fake_ips.range = settings->dns_range;
    gate->gives_real_addresses = settings->gives_real_addresses;
    gate->resolver = resolver_new(gate->base);
    access_log_init(&gate->access_log, gate->base, settings->audit, settings->supervisor);
    proxy->dns_server.gate = gate;
    connection_init_all(&proxy->connections, gate, connection_limit());
    proxy->connections.clients = settings->clients;
    proxy->connections.client_count = settings->client_count;
    if (settings->gateway)
        join_gateway(proxy, settings);
    return proxy;
}

static void stop(struct proxy *proxy)
{
    struct gate *gate = &proxy->gate;
    connection_end_all(&proxy->connections);
    ask_clear(&gate->asks);
    dns_server_free(&proxy->dns_server);
    report_placeholders(gate->secrets, gate->access_log.supervisor);
    access_log_finish(&gate->access_log);
    for (size_t i = 0; i < proxy->listener_count; i++)
        listener_stop(&proxy->listeners[i]);
    metrics_server_free(proxy->metrics_server);
    client_programs_free(gate->client_programs);
    resolver_free(gate->resolver);
    local_addresses_free(&gate->local_addresses);
    fake_ip_free_all(&gate->fake_ips);
    real_ip_free_all(&gate->real_ips);
    dns_records_free(&gate->real_answer);
    event_base_free(gate->base);
    free(proxy);
}

void proxy_run(const struct proxy_settings *settings)
{
    struct proxy *proxy = start(settings);
    struct event *supervisor_event = memory_checked(event_new(
        proxy->gate.base, settings->supervisor, EV_READ | EV_PERSIST, on_supervisor, proxy));
    event_add(supervisor_event, NULL);
    receive_listeners(proxy, settings->sandbox);
    message_send(settings->supervisor, &(struct message){.type = MESSAGE_PROXY_READY}, -1);
    event_base_dispatch(proxy->gate.base);
    event_free(supervisor_event);
    stop(proxy);
}
