#include "proxy/conn/connection.h"

#include "common/clock.h"
#include "common/memory.h"
#include "proxy/conn/frontend.h"
#include "proxy/conn/http1.h"
#include "proxy/conn/http2.h"
#include "proxy/conn/reject.h"
#include "proxy/conn/sniff.h"
#include "proxy/conn/tls_intercept.h"
#include "proxy/conn/upstream_handshake.h"
#include "proxy/gate/request.h"

/* After this many rounds a busy connection lets the others have a turn. */
enum { MAX_ROUNDS = 8 };

/* Most connections are over by then, and are spared the system calls. */
enum { KEEPALIVE_AFTER_MS = 1000 };

/* No event tells a paused connection that others have freed memory, so it looks again this often.
 */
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

bool connection_gave_up(struct connection *connection)
{
    return connection->client.ended || connection_waited(connection, CONNECTION_HANDSHAKE_MS);
}

void connection_drop_server(struct connection *connection, const char *error)
{
    struct side *server = &connection->server;
    exchange_end(connection);
    streams_end(connection);
    request_end_all(&connection->passage);
    passage_end(&connection->passage, server->bytes_written, server->bytes_read, error);
    side_close(server, error != NULL);
    flow_cancel(&connection->up);
    buffer_free(&connection->down.held);
    connection->down.allowance = 0;
    connection->up.finished = false;
}

bool connection_end(struct connection *connection, const char *error)
{
    connection_drop_server(connection, error);
    side_close(&connection->client, error != NULL);
    flow_cancel(&connection->down);
    return connection_enter(connection, STAGE_ENDED);
}

/* What a peer sent before it was cut off is still delivered, if that goes quickly. */
static bool end_if_cut(struct connection *connection, const struct flow *flow, const char *error)
{
    if (!flow->from->error)
        return false;
    if ((flow->from->ended && flow_is_flushed(flow)) ||
        connection_waited(connection, CONNECTION_LINGER_MS))
        return connection_end(connection, error);
    return false;
}

static bool is_over(struct flow *flow)
{
    if (flow->from->ended && !flow->from->error && flow->held.length == 0)
        flow_finish(flow);
    return flow->finished || flow->to->deaf;
}

/* Passes on half-closes and resets, and ends the connection once both directions are over. */
static bool settle(struct connection *connection)
{
    const int server_error = connection->server.error;
    if (server_error || connection->client.error)
        return end_if_cut(connection, &connection->down, strerrordesc_np(server_error)) ||
               end_if_cut(connection, &connection->up, "reset by the client");
    const bool up_over = is_over(&connection->up);
    const bool down_over = is_over(&connection->down);
    if (up_over && (down_over || connection->set->draining))
        return connection_end(connection, NULL);
    return false;
}

static bool run_stage(struct connection *connection)
{
    switch (connection->stage) {
    case STAGE_EITHER_PROXY:
        return entry_tell_apart(connection);
    case STAGE_SOCKS_GREETING:
        return entry_greet_socks(connection);
    case STAGE_SOCKS_REQUEST:
        return entry_read_socks(connection);
    case STAGE_PROXY_REQUEST:
        return entry_read_http(connection);
    case STAGE_OPENING:
        return entry_open(connection);
    case STAGE_UPSTREAM:
        return upstream_step(connection);
    case STAGE_SCREENING:
        return tunnel_screen(connection) || settle(connection);
    case STAGE_TLS_START:
        return tunnel_watch_retry(connection) || settle(connection);
    case STAGE_UNWRAP_BEGIN:
        return unwrap_begin(connection);
    case STAGE_UNWRAP_SERVER:
        return unwrap_meet_server(connection);
    case STAGE_UNWRAP_CLIENT:
        return unwrap_meet_client(connection);
    case STAGE_HTTP2:
        return streams_step(connection);
    case STAGE_HTTP:
        return exchange_step(connection) || settle(connection);
    case STAGE_RELAY:
        return settle(connection);
    case STAGE_REFUSING:
        return refusal_explain(connection);
    case STAGE_CLOSING:
        return refusal_close(connection);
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
    hoard_update(&set->input_budget, &connection->input, 0, 0, 0);
    hoard_update(&set->output_budget, &connection->output, 0, 0, 0);
    set->unwrapped_count -= connection->unwrapped;
    LIST_REMOVE(connection, link);
    free(connection);
    if (--set->count == 0 && set->draining)
        event_base_loopbreak(set->gate->base);
}

static void evict(struct connection *connection)
{
    struct passage *passage = &connection->passage;
    if (passage->state == PASSAGE_UNUSED)
        passage_reject(passage, VIA_HTTP, REASON_LIMIT, reader_of(""));
    else if (passage->state != PASSAGE_REFUSED)
        passage_refuse(passage, REASON_LIMIT);
    connection_end(connection, "stalled while memory ran short");
    destroy(connection);
}

/* This may end any connection, also this one. */
static void account_for_memory(struct connection *connection)
{
    struct connections *set = connection->set;
    buffer_trim(&connection->up.held);
    buffer_trim(&connection->down.held);
    const struct bridge_memory streams =
        connection->bridge ? bridge_memory(connection->bridge) : (struct bridge_memory){0};
    const size_t input =
        flow_input_memory(&connection->up) + flow_input_memory(&connection->down) + streams.heads;
    const size_t output =
        flow_output_memory(&connection->up) + flow_output_memory(&connection->down) + streams.data;
    const uint64_t progress = connection->client.bytes_written + connection->server.bytes_written;
    const int64_t now = clock_ms();
    hoard_update(&set->input_budget, &connection->input, input, progress, now);
    hoard_update(&set->output_budget, &connection->output, output, progress, now);
    for (struct connection *victim; (victim = hoard_victim(&set->input_budget, now));)
        evict(victim);
    for (struct connection *victim; (victim = hoard_victim(&set->output_budget, now));)
        evict(victim);
}

static enum flow_pace choose_pace(const struct connection *connection, enum bridge_end from)
{
    if (!hoard_is_exceeded(&connection->set->output_budget))
        return FLOW_FULL_SPEED;
    if (connection->bridge && bridge_queued(connection->bridge, from) >= FLOW_THROTTLED_READ)
        return FLOW_PAUSED;
    return FLOW_THROTTLED;
}

static bool run_round(struct connection *connection)
{
    connection->deadline_ms = 0;
    connection->up.pace = choose_pace(connection, BRIDGE_CLIENT);
    connection->down.pace = choose_pace(connection, BRIDGE_SERVER);
    bool changed = flow_read_ahead(&connection->up);
    changed |= flow_read_ahead(&connection->down);
    while (run_stage(connection))
        changed = true;
    changed |= flow_move(&connection->up);
    changed |= flow_move(&connection->down);
    return changed;
}

static void drive(struct connection *connection)
{
    if (!request_review_all(&connection->passage))
        connection_end(connection, "no longer allowed");
    bool busy = connection->stage != STAGE_ENDED;
    for (int round = 0; busy && round < MAX_ROUNDS; round++)
        busy = run_round(connection);
    if (connection->stage == STAGE_ENDED) {
        destroy(connection);
        return;
    }
    if (connection->up.pace == FLOW_PAUSED || connection->down.pace == FLOW_PAUSED)
        connection->deadline_ms = clock_ms() + PAUSE_MS;
    if (busy || connection->deadline_ms) {
        const int64_t left = connection->deadline_ms - clock_ms();
        const int64_t wait = busy ? 0 : left > 0 ? left : 1;
        evtimer_add(&connection->timer, CLOCK_AFTER(wait));
    } else {
        event_del(&connection->timer);
    }
    account_for_memory(connection);
}

static void on_event(evutil_socket_t fd, short what, void *context)
{
    struct connection *connection = context;
    side_note(fd == connection->client.fd ? &connection->client : &connection->server, what);
    drive(connection);
}

static void keep_alive(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct connections *set = context;
    struct connection *connection;
    LIST_FOREACH(connection, &set->all, link)
        side_keep_alive(&connection->server);
}

void connection_init_all(struct connections *set, struct gate *gate, size_t limit)
{
    *set = (struct connections){.gate = gate, .limit = limit};
    hoard_init(&set->input_budget, 0);
    hoard_init(&set->output_budget, CONNECTION_STALL_MS);
    pipes_init(&set->pipes, gate->base);
    evtimer_assign(&set->keepalive, gate->base, keep_alive, set);
}

void connection_attach_server(struct connection *connection, int fd)
{
    side_open(&connection->server, connection->set->gate->base, fd, on_event, connection);
    if (!evtimer_pending(&connection->set->keepalive, NULL))
        evtimer_add(&connection->set->keepalive, CLOCK_AFTER(KEEPALIVE_AFTER_MS));
}

static struct connection *create(struct connections *set, int fd)
{
    struct connection *connection = memory_zeroed(sizeof *connection);
    connection->set = set;
    connection->input.owner = connection;
    connection->output.owner = connection;
    connection->server.fd = -1;
    connection->up =
        (struct flow){.from = &connection->client, .to = &connection->server, .pipes = &set->pipes};
    connection->down =
        (struct flow){.from = &connection->server, .to = &connection->client, .pipes = &set->pipes};
    side_open(&connection->client, set->gate->base, fd, on_event, connection);
    evtimer_assign(&connection->timer, set->gate->base, on_event, connection);
    passage_init(&connection->passage, set->gate, &connection->client.event);
    LIST_INSERT_HEAD(&set->all, connection, link);
    set->count++;
    return connection;
}

void connection_start(struct connections *set, enum socket_role role, uint16_t host_port, int fd)
{
    struct connection *connection = create(set, fd);
    entry_begin(connection, role, host_port);
    drive(connection);
}

/* The end in the sandbox counts as the client, so that the log's `sent` means the same as ever. */
void connection_start_visit(struct connections *set, uint16_t host_port, int inner, int outer)
{
    struct connection *connection = create(set, inner >= 0 ? inner : outer);
    if (inner >= 0)
        connection_attach_server(connection, outer);
    entry_begin_visit(connection, host_port);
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
    pipes_free(&set->pipes);
}
