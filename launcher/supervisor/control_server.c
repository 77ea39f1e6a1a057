#include "launcher/supervisor/control_server.h"

#include "audit/record.h"
#include "audit/scan.h"
#include "common/clock.h"

enum { BACKLOG = 64, REQUEST_MS = 2000, RETRY_MS = 5 };

/* A request that has to wait for init. */
struct deferred {
    struct control_server *server;
    int client;
    json_t *request;
    int64_t deadline_ms;
};

bool control_server_listen(struct control_server *server, const struct xdg_dirs *xdg,
                           const char *run, struct error *error)
{
    struct sockaddr_un address;
    const socklen_t length = control_address(xdg, run, &address);
    server->fd = control_socket();
    return (bind(server->fd, (const struct sockaddr *)&address, length) == 0 &&
            listen(server->fd, BACKLOG) == 0) ||
           error_set(error, "cannot open the control socket: %m");
}

static json_t *describe(const struct control_server *server)
{
    const struct approvals *approvals = server->approvals;
    json_t *questions = json_array();
    for (size_t i = 0; i < approvals->count; i++) {
        const struct question *question = &approvals->questions[i];
        json_array_append_new(questions,
                              json_pack("{ss si ss* sb}", "host", question->destination.host.text,
                                        "port", question->destination.port, "program",
                                        *question->program ? question->program : NULL, "waiting",
                                        question->waiting));
    }
    json_t *state = memory_checked(json_copy(server->facts));
    json_object_set_new(state, "questions", questions);
    json_object_set_new(state, "ports", port_forward_describe(server->ports));
    return state;
}

static bool obey(const struct control_server *server, const json_t *request, struct error *error)
{
    for (enum port_forward_kind way = PORT_FROM_HOST; way <= PORT_PUBLISHED; way++) {
        const char *pair = scan_text(request, port_forward_kind_name(way));
        if (*pair)
            return port_forward_add(server->ports, way, pair, error);
    }
    const char *answer = scan_text(request, "answer");
    if (!*answer)
        return true;
    struct destination destination;
    const enum choice choice = choice_named(answer);
    if (!choice ||
        !host_parse_destination(reader_of(scan_text(request, "destination")), 0, &destination))
        return error_set(error, "the run does not understand that answer");
    return approvals_answer(server->approvals, &destination, choice, "approve", error);
}

static void reply(const struct control_server *server, int client, const json_t *request)
{
    struct error error;
    const bool done = obey(server, request, &error);
    json_t *state = describe(server);
    if (!done)
        json_object_set_new(state, "error", record_string(error.text));
    control_send(client, state);
    json_decref(state);
}

static bool must_wait(const struct deferred *deferred)
{
    if (!*scan_text(deferred->request, port_forward_kind_name(PORT_FROM_HOST)))
        return false;
    if (clock_ms() >= deferred->deadline_ms)
        return false;
    return !inner_sockets_poll(&deferred->server->ports->sockets);
}

static void serve(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct deferred *deferred = context;
    if (must_wait(deferred)) {
        event_base_once(event_get_base(deferred->server->event), -1, EV_TIMEOUT, serve, deferred,
                        CLOCK_AFTER(RETRY_MS));
        return;
    }
    if (deferred->request)
        reply(deferred->server, deferred->client, deferred->request);
    json_decref(deferred->request);
    close(deferred->client);
    free(deferred);
}

static void on_request(evutil_socket_t fd, short what, void *server)
{
    struct deferred *deferred = memory_zeroed(sizeof *deferred);
    *deferred = (struct deferred){server, fd, control_receive(fd),
                                  clock_ms() + PORT_FORWARD_SOCKET_WAIT_MS};
    serve(fd, what, deferred);
}

static void on_client(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    struct control_server *server = context;
    const int client = accept4(fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (control_peer(client) < 0 ||
        event_base_once(event_get_base(server->event), client, EV_READ, on_request, server,
                        CLOCK_AFTER(REQUEST_MS)) < 0)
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
    event_free(server->event);
    json_decref(server->facts);
    close(server->fd);
}
