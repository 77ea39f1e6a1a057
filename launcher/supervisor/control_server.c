#include "launcher/supervisor/control_server.h"

#include "audit/record.h"
#include "audit/scan.h"
#include "common/clock.h"
#include "launcher/config/values.h"

enum { BACKLOG = 64, REQUEST_TIMEOUT_MS = 2000, RETRY_MS = 5 };

/* A request that has no reply yet. A host-port request may have to wait for sockets from init. */
struct pending_request {
    struct control_server *server;
    int client;
    json_t *request;
    struct packet_fds fds;
    int64_t deadline_ms;
};

bool control_server_listen(struct control_server *server, const struct xdg_dirs *xdg,
                           const char *run, struct error *error)
{
    struct sockaddr_un address;
    const socklen_t length = control_address(xdg, run, &address);
    server->fd = control_socket();
    if (bind(server->fd, (const struct sockaddr *)&address, length) < 0)
        return error_set(error, "cannot open the control socket: %m");
    if (listen(server->fd, BACKLOG) < 0)
        return error_set(error, "cannot open the control socket: %m");
    return true;
}

json_t *control_server_describe(const struct control_server *server)
{
    const struct approvals *approvals = server->approvals;
    json_t *questions = json_array();
    for (size_t i = 0; i < approvals->count; i++) {
        const struct question *question = &approvals->questions[i];
        json_array_append_new(
            questions,
            json_pack("{ss si ss* sb so*}", "host", question->destination.host.text, "port",
                      question->destination.port, "program",
                      *question->program ? question->program : NULL, "waiting", question->waiting,
                      "offers_read_only", question->offers_read_only ? json_true() : NULL));
    }
    json_t *state = memory_checked(json_copy(server->facts));
    json_object_set_new(state, "questions", questions);
    json_object_set_new(state, "ports", port_forward_describe(server->ports));
    return state;
}

static bool add_forward(struct port_forwards *ports, enum port_forward_kind kind, const char *pair,
                        struct error *error)
{
    struct port_pairs pairs;
    if (!values_split_ports(pair, &pairs, error))
        return false;
    if (pairs.count > 1)
        return error_set(error, "the run takes one port in each request");
    struct port_request request = {.kind = kind, .listen = pairs.first, .target = pairs.second};
    return port_forward_add(ports, &request, error);
}

static bool handle_request(const struct control_server *server, const json_t *request,
                           struct error *error)
{
    for (enum port_forward_kind kind = PORT_FROM_HOST; kind <= PORT_PUBLISHED; kind++) {
        const char *pair = scan_text(request, port_forward_kind_name(kind));
        if (*pair)
            return add_forward(server->ports, kind, pair, error);
    }
    const char *answer = scan_text(request, "answer");
    if (!*answer)
        return true;
    const enum choice choice = choice_named(answer);
    if (!choice)
        return error_set(error, "the run does not understand that answer");
    struct destination destination;
    if (!host_parse_destination(reader_of(scan_text(request, "destination")), 0, &destination))
        return error_set(error, "the run does not understand that answer");
    return approvals_answer(server->approvals, &destination, choice, "approve", error);
}

static void reply(const struct pending_request *pending)
{
    struct control_server *server = pending->server;
    struct error error;
    const bool is_exec = json_is_true(json_object_get(pending->request, "exec"));
    const bool done =
        is_exec ? exec_sessions_start(&server->execs, pending->client, &pending->fds, &error)
                : handle_request(server, pending->request, &error);
    json_t *state = control_server_describe(server);
    if (!done)
        json_object_set_new(state, "error", record_string(error.text));
    else if (is_exec)
        json_object_set_new(state, "exec", json_true());
    control_send(pending->client, state, NULL);
    json_decref(state);
}

static bool must_wait(const struct pending_request *pending)
{
    if (!*scan_text(pending->request, port_forward_kind_name(PORT_FROM_HOST)))
        return false;
    if (clock_ms() >= pending->deadline_ms)
        return false;
    return !inner_sockets_poll(&pending->server->ports->sockets);
}

static void serve_request(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct pending_request *pending = context;
    if (must_wait(pending)) {
        event_base_once(event_get_base(pending->server->event), -1, EV_TIMEOUT, serve_request,
                        pending, CLOCK_AFTER(RETRY_MS));
        return;
    }
    if (pending->request)
        reply(pending);
    packet_close_fds(&pending->fds);
    json_decref(pending->request);
    close(pending->client);
    free(pending);
}

static void on_request(evutil_socket_t fd, short what, void *server)
{
    struct pending_request *pending = memory_zeroed(sizeof *pending);
    *pending = (struct pending_request){
        .server = server, .client = fd, .deadline_ms = clock_ms() + PORT_FORWARD_SOCKET_WAIT_MS};
    pending->request = control_receive(fd, &pending->fds);
    serve_request(fd, what, pending);
}

static void on_client(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    struct control_server *server = context;
    const int client = accept4(fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (control_peer(client) < 0) {
        memory_auto_close(&client);
        return;
    }
    if (event_base_once(event_get_base(server->event), client, EV_READ, on_request, server,
                        CLOCK_AFTER(REQUEST_TIMEOUT_MS)) < 0)
        memory_auto_close(&client);
}

void control_server_start(struct control_server *server, struct event_base *base,
                          struct approvals *approvals, struct port_forwards *ports, json_t *facts)
{
    server->approvals = approvals;
    server->ports = ports;
    server->facts = facts;
    server->event =
        memory_checked(event_new(base, server->fd, EV_READ | EV_PERSIST, on_client, server));
    if (server->fd >= 0)
        event_add(server->event, NULL);
}

void control_server_stop(struct control_server *server)
{
    exec_sessions_close(&server->execs);
    event_free(server->event);
    json_decref(server->facts);
    close(server->fd);
}
