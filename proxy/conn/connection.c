#include "proxy/conn/connection.h"

#include "common/clock.h"
#include "common/memory.h"
#include "proxy/conn/frontend.h"
#include "proxy/conn/http1.h"
#include "proxy/conn/http2.h"
#include "proxy/conn/reject.h"
#include "proxy/conn/sniff.h"
#include "proxy/conn/tls_intercept.h"
#include "proxy/conn/tls_late.h"
#include "proxy/conn/tls_origin.h"
#include "proxy/conn/upstream_handshake.h"
#include "proxy/gate/request.h"

/* After this many rounds a busy connection lets the others have a turn. */
enum { MAX_ROUNDS = 8 };

/* Keepalive starts late, as most connections end sooner and are spared the system calls. */
enum { KEEPALIVE_AFTER_MS = 1000 };

/* No event tells a paused connection that memory was freed, so it polls at this interval. */
enum { PAUSE_MS = 100 };

bool connection_enter(struct connection *connection, enum stage stage)
{
    connection->stage = stage;
    connection->waiting_since_ms = 0;
    return true;
}

bool connection_waited(struct connection *connection, int ms)
{
    const int64_t now = clock_ms();
    if (connection->waiting_since_ms == 0)
        connection->waiting_since_ms = now;
    connection->deadline_ms = connection->waiting_since_ms + ms;
    return now >= connection->deadline_ms;
}

bool connection_client_gave_up(struct connection *connection)
{
    if (connection->client.ended)
        return true;
    return connection_waited(connection, CONNECTION_HANDSHAKE_MS);
}

void connection_drop_server(struct connection *connection, const char *error)
{
    struct io_socket *server = &connection->server;
    http1_end(connection);
    http2_end(connection);
    request_end_all(&connection->egress);
    egress_end(&connection->egress, server->bytes_written, server->bytes_read, error);
    io_socket_close(server, error != NULL);
    tls_origin_end(connection);
    relay_cancel(&connection->up);
    buffer_free(&connection->down.held);
    connection->down.allowance = 0;
    connection->up.finished = false;
}

bool connection_end(struct connection *connection, const char *error)
{
    connection_drop_server(connection, error);
    tls_late_end(connection, error != NULL);
    io_socket_close(&connection->client, error != NULL);
    relay_cancel(&connection->down);
    return connection_enter(connection, STAGE_ENDED);
}

/* Data that a peer sent before its reset is still delivered, within the linger time. */
static bool end_if_reset(struct connection *connection, const struct relay *relay,
                         const char *error)
{
    if (!relay->from->error)
        return false;
    if (relay->from->ended && relay_is_flushed(relay))
        return connection_end(connection, error);
    if (connection_waited(connection, CONNECTION_LINGER_MS))
        return connection_end(connection, error);
    return false;
}

/* Passes on a half-close. Returns whether this direction is over. */
static bool finish_direction(struct relay *relay)
{
    if (relay->from->ended && !relay->from->error && relay->held.length == 0)
        relay_finish(relay);
    return relay->finished || relay->to->write_closed;
}

/* Passes on half-closes and resets, and ends the connection once both directions are over. */
static bool propagate_close(struct connection *connection)
{
    const int server_error = connection->server.error;
    if (server_error || connection->client.error) {
        if (end_if_reset(connection, &connection->down, strerrordesc_np(server_error)))
            return true;
        return end_if_reset(connection, &connection->up, "reset by the client");
    }
    const bool up_over = finish_direction(&connection->up);
    const bool down_over = finish_direction(&connection->down);
    if (up_over && (down_over || connection->set->draining))
        return connection_end(connection, NULL);
    return false;
}

static bool run_stage(struct connection *connection)
{
    switch (connection->stage) {
    case STAGE_BALANCER_HEADER:
        return frontend_read_balancer_header(connection);
    case STAGE_DETECT_PROXY_PROTOCOL:
        return frontend_detect_protocol(connection);
    case STAGE_SOCKS_GREETING:
        return frontend_greet_socks(connection);
    case STAGE_SOCKS_REQUEST:
        return frontend_read_socks(connection);
    case STAGE_PROXY_REQUEST:
        return frontend_read_http(connection);
    case STAGE_CHOOSING_NAME:
        return frontend_choose_name(connection);
    case STAGE_OPENING:
        return frontend_open(connection);
    case STAGE_UPSTREAM:
        return upstream_handshake_step(connection);
    case STAGE_SNIFFING:
        if (sniff_protocol(connection))
            return true;
        return propagate_close(connection);
    case STAGE_TLS_START:
        if (sniff_watch_retry(connection))
            return true;
        return propagate_close(connection);
    case STAGE_INTERCEPT_BEGIN:
        return tls_intercept_begin(connection);
    case STAGE_INTERCEPT_SERVER:
        return tls_intercept_server_handshake(connection);
    case STAGE_INTERCEPT_CLIENT:
        return tls_intercept_client_handshake(connection);
    case STAGE_TLS_HELPER:
        return tls_origin_await_helper(connection);
    case STAGE_LATE_CLIENT:
        return tls_late_await_client(connection);
    case STAGE_HTTP2:
        return http2_step(connection);
    case STAGE_HTTP:
        if (http1_step(connection))
            return true;
        if (http1_is_holding(connection))
            return false;
        return propagate_close(connection);
    case STAGE_RELAY:
        return propagate_close(connection);
    case STAGE_REJECTING:
        return reject_explain(connection);
    case STAGE_CLOSING:
        return reject_close(connection);
    case STAGE_ENDED:
        break;
    }
    return false;
}

static void destroy(struct connection *connection)
{
    struct connections *set = connection->set;
    event_del(&connection->timer);
    buffer_free(&connection->up.held);
    buffer_budget_update(&set->input_budget, &connection->input, 0, 0, 0);
    buffer_budget_update(&set->output_budget, &connection->output, 0, 0, 0);
    set->intercepted_count -= connection->intercepted;
    LIST_REMOVE(connection, link);
    free(connection);
    set->count--;
    if (set->gate->access_log.shared)
        set->gate->access_log.shared->open_connections--;
    if (set->count == 0 && set->draining)
        event_base_loopbreak(set->gate->base);
}

static void evict(struct connection *connection)
{
    struct egress *egress = &connection->egress;
    if (egress->state == EGRESS_UNUSED)
        egress_reject(egress, VIA_HTTP, REASON_LIMIT, reader_of(""));
    else if (egress->state != EGRESS_REFUSED)
        egress_refuse(egress, REASON_LIMIT);
    connection_end(connection, "stalled while memory ran short");
    destroy(connection);
}

static void evict_over_budget(const struct buffer_budget *budget, int64_t now_ms)
{
    for (;;) {
        struct connection *stalled = buffer_budget_next_to_evict(budget, now_ms);
        if (!stalled)
            return;
        evict(stalled);
    }
}

/* Updates the buffer budgets. Eviction may destroy any connection, including this one. */
static void account_for_memory(struct connection *connection)
{
    struct connections *set = connection->set;
    buffer_trim(&connection->up.held);
    buffer_trim(&connection->down.held);
    const struct h2_relay_memory streams =
        connection->h2 ? h2_relay_memory(connection->h2) : (struct h2_relay_memory){0};
    const size_t input =
        relay_input_memory(&connection->up) + relay_input_memory(&connection->down) +
        streams.heads + http1_held_memory(connection) + request_content_memory(&connection->egress);
    const size_t output = relay_output_memory(&connection->up) +
                          relay_output_memory(&connection->down) + streams.data;
    const uint64_t progress = connection->client.bytes_written + connection->server.bytes_written;
    const int64_t now = clock_ms();
    buffer_budget_update(&set->input_budget, &connection->input, input, progress, now);
    buffer_budget_update(&set->output_budget, &connection->output, output, progress, now);
    evict_over_budget(&set->input_budget, now);
    evict_over_budget(&set->output_budget, now);
}

static enum relay_pace choose_pace(const struct connection *connection, enum h2_relay_end from)
{
    if (!buffer_budget_is_exceeded(&connection->set->output_budget))
        return RELAY_FULL_SPEED;
    if (connection->h2 && h2_relay_queued(connection->h2, from) >= RELAY_THROTTLED_READ)
        return RELAY_PAUSED;
    return RELAY_THROTTLED;
}

static bool run_round(struct connection *connection)
{
    connection->deadline_ms = 0;
    connection->up.pace = choose_pace(connection, H2_RELAY_CLIENT);
    connection->down.pace = choose_pace(connection, H2_RELAY_SERVER);
    bool changed = relay_read_ahead(&connection->up);
    if (relay_read_ahead(&connection->down)) {
        changed = true;
        /* If the server has closed after its response, both can be passed on together. */
        relay_read_ahead(&connection->down);
    }
    tls_origin_check_end(connection);
    while (run_stage(connection))
        changed = true;
    changed |= relay_move(&connection->up);
    changed |= relay_move(&connection->down);
    return changed;
}

static void drive(struct connection *connection)
{
    if (!request_recheck_all(&connection->egress))
        connection_end(connection, "no longer allowed");
    bool busy = connection->stage != STAGE_ENDED;
    for (int round = 0; busy && round < MAX_ROUNDS; round++)
        busy = run_round(connection);
    if (connection->stage == STAGE_ENDED) {
        destroy(connection);
        return;
    }
    if (connection->up.pace == RELAY_PAUSED || connection->down.pace == RELAY_PAUSED)
        connection->deadline_ms = clock_ms() + PAUSE_MS;
    if (busy || connection->deadline_ms) {
        const int64_t left = connection->deadline_ms - clock_ms();
        const int64_t until_deadline = left > 0 ? left : 1;
        const int64_t wait = busy ? 0 : until_deadline;
        evtimer_add(&connection->timer, CLOCK_AFTER(wait));
    } else {
        event_del(&connection->timer);
    }
    account_for_memory(connection);
}

static void on_event(evutil_socket_t fd, short what, void *context)
{
    struct connection *connection = context;
    io_socket_mark_ready(fd == connection->client.fd ? &connection->client : &connection->server,
                         what);
    drive(connection);
}

static void keep_alive(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct connections *set = context;
    struct connection *connection;
    LIST_FOREACH(connection, &set->all, link)
        io_socket_keep_alive(&connection->server);
}

void connection_init_all(struct connections *set, struct gate *gate, size_t limit)
{
    *set = (struct connections){.gate = gate, .limit = limit, .tls_helper = -1, .late_helper = -1};
    buffer_budget_init(&set->input_budget, 0);
    buffer_budget_init(&set->output_budget, CONNECTION_STALL_MS);
    pipe_pool_init(&set->pipes, gate->base);
    evtimer_assign(&set->keepalive, gate->base, keep_alive, set);
}

void connection_attach_server(struct connection *connection, int fd)
{
    io_socket_open(&connection->server, connection->set->gate->base, fd, on_event, connection);
    if (!evtimer_pending(&connection->set->keepalive, NULL))
        evtimer_add(&connection->set->keepalive, CLOCK_AFTER(KEEPALIVE_AFTER_MS));
}

void connection_replace_client(struct connection *connection, int fd)
{
    io_socket_close(&connection->client, false);
    io_socket_open(&connection->client, connection->set->gate->base, fd, on_event, connection);
}

void connection_wake(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct connection *connection = context;
    event_active(&connection->client.event, EV_TIMEOUT, 0);
}

static struct connection *create(struct connections *set, int fd)
{
    struct connection *connection = memory_zeroed(sizeof *connection);
    connection->set = set;
    connection->input.owner = connection;
    connection->output.owner = connection;
    connection->server.fd = -1;
    connection->up = (struct relay){
        .from = &connection->client, .to = &connection->server, .pipes = &set->pipes};
    connection->down = (struct relay){
        .from = &connection->server, .to = &connection->client, .pipes = &set->pipes};
    io_socket_open(&connection->client, set->gate->base, fd, on_event, connection);
    evtimer_assign(&connection->timer, set->gate->base, on_event, connection);
    egress_init(&connection->egress, set->gate, &connection->client.event);
    LIST_INSERT_HEAD(&set->all, connection, link);
    set->count++;
    if (set->gate->access_log.shared)
        set->gate->access_log.shared->open_connections++;
    return connection;
}

void connection_start(struct connections *set, enum socket_role role, uint16_t host_port, int fd)
{
    struct connection *connection = create(set, fd);
    if (set->gate->client_programs)
        client_programs_take(set->gate->client_programs, fd, connection->program);
    if (*connection->program)
        connection->egress.program = connection->program;
    frontend_begin(connection, role, host_port);
    drive(connection);
}

/* The sandbox's end counts as the client, so `sent` in the log always means "from the sandbox". */
void connection_start_inbound(struct connections *set, uint16_t host_port, int inner, int outer)
{
    struct connection *connection = create(set, inner >= 0 ? inner : outer);
    if (inner >= 0)
        connection_attach_server(connection, outer);
    frontend_begin_inbound(connection, host_port);
    drive(connection);
}

void connection_wake_all(struct connections *set)
{
    struct connection *connection;
    LIST_FOREACH(connection, &set->all, link)
        event_active(&connection->client.event, EV_READ, 0);
}

void connection_drain_all(struct connections *set)
{
    set->draining = true;
    connection_wake_all(set);
    if (set->count == 0)
        event_base_loopbreak(set->gate->base);
}

void connection_end_all(struct connections *set)
{
    for (struct connection *next = LIST_FIRST(&set->all); next;) {
        struct connection *connection = next;
        next = LIST_NEXT(connection, link);
        connection_end(connection, "the run ended");
        destroy(connection);
    }
    event_del(&set->keepalive);
    pipe_pool_free(&set->pipes);
    memory_auto_close(&set->tls_helper);
    memory_auto_close(&set->late_helper);
}
