#include "proxy/metrics_server.h"

#include "common/clock.h"
#include "common/memory.h"
#include "proxy/metrics.h"
#include "proxy/wire/http.h"

#include <sys/socket.h>

enum { BACKOFF_MS = 100 };

struct client {
    const struct metrics_server *server;
    struct event *event; /* NULL while the slot is free */
    int64_t deadline_ms;
    struct buffer request;
    struct buffer response; /* what is still to be sent */
};

struct metrics_server {
    const struct gateway_settings *gateway;
    const struct audit *audit;
    struct event *listener;
    struct event *backoff_timer;
    struct client clients[METRICS_SERVER_MAX_CLIENTS];
    bool is_stopping;
};

static void close_client(struct client *client)
{
    if (!client->event)
        return;
    const int fd = event_get_fd(client->event);
    event_free(client->event);
    close(fd);
    buffer_free(&client->request);
    buffer_free(&client->response);
    *client = (struct client){0};
}

/* This function and the next return the status, and add the body to `body`. */
static const char *check_health(const struct metrics_server *server, struct buffer *body)
{
    const int failure = audit_failure(server->audit);
    if (!failure && !server->is_stopping) {
        buffer_format(body, "ok\n");
        return "200 OK";
    }
    if (failure)
        buffer_format(body, "cannot write the audit log: %s\n", strerrordesc_np(failure));
    else
        buffer_format(body, "stopping\n");
    return "503 Service Unavailable";
}

static const char *route(const struct metrics_server *server, const struct http_request *request,
                         struct buffer *body)
{
    if (!reader_is(request->method, "GET") && !reader_is(request->method, "HEAD"))
        return "405 Method Not Allowed";
    struct reader target = request->path;
    const struct reader path = reader_item(&target, '?');
    if (reader_equals(path, reader_of("/health")))
        return check_health(server, body);
    if (reader_equals(path, reader_of("/metrics"))) {
        metrics_write(server->gateway, server->audit, body);
        return "200 OK";
    }
    buffer_format(body, "This port serves /metrics and /health.\n");
    return "404 Not Found";
}

/* `request` is NULL if it is invalid. */
static void write_response(struct client *client, const struct http_request *request)
{
    AUTO_BUFFER struct buffer body = {0};
    const char *status = request ? route(client->server, request, &body) : "400 Bad Request";
    buffer_format(&client->response,
                  "HTTP/1.1 %s\r\nContent-Type: " METRICS_CONTENT_TYPE "\r\nContent-Length: %zu\r\n"
                  "Allow: GET, HEAD\r\nConnection: close\r\n\r\n",
                  status, body.length);
    if (body.length > 0 && !reader_is(request->method, "HEAD"))
        buffer_add(&client->response, buffer_bytes(&body).data, body.length);
}

/* This function and the next return whether the connection is to stay open. */
static bool receive_request(struct client *client, int fd)
{
    char bytes[METRICS_SERVER_MAX_HEAD];
    const ssize_t count = recv(fd, bytes, sizeof bytes - client->request.length, 0);
    if (count <= 0)
        return count < 0 && errno == EAGAIN;
    buffer_add(&client->request, bytes, (size_t)count);
    struct http_request request;
    const enum parse_result result = http_parse_request(buffer_bytes(&client->request), &request);
    if (result != PARSE_INCOMPLETE || client->request.length == sizeof bytes)
        write_response(client, result == PARSE_DONE ? &request : NULL);
    return true;
}

static bool send_response(struct client *client, int fd)
{
    const struct reader bytes = buffer_bytes(&client->response);
    const ssize_t count = send(fd, bytes.data, bytes.length, MSG_NOSIGNAL);
    if (count < 0)
        return errno == EAGAIN;
    buffer_drop(&client->response, (size_t)count);
    return client->response.length > 0;
}

static void on_client(evutil_socket_t fd, short what, void *context)
{
    struct client *client = context;
    const int64_t left_ms = client->deadline_ms - clock_ms();
    bool stays_open = left_ms > 0;
    if (stays_open && (what & EV_READ))
        stays_open = receive_request(client, fd);
    if (stays_open && (what & EV_WRITE))
        stays_open = send_response(client, fd);
    if (!stays_open) {
        close_client(client);
        return;
    }
    event_assign(client->event, event_get_base(client->event), fd,
                 client->response.length > 0 ? EV_WRITE : EV_READ, on_client, client);
    event_add(client->event, CLOCK_AFTER(left_ms));
}

/* Idle clients must not keep a health check out. A free slot has the earliest deadline of all. */
static struct client *take_slot(struct metrics_server *server)
{
    struct client *oldest = server->clients;
    for (size_t i = 1; i < COUNT_OF(server->clients); i++) {
        if (server->clients[i].deadline_ms < oldest->deadline_ms)
            oldest = &server->clients[i];
    }
    close_client(oldest);
    return oldest;
}

static void on_listener(evutil_socket_t listener, short what, void *context)
{
    struct metrics_server *server = context;
    if (what & EV_TIMEOUT) {
        event_add(server->listener, NULL);
        return;
    }
    const int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0 && errno != EAGAIN && errno != ECONNABORTED) {
        /* With no descriptors left, the socket stays readable and the loop would spin. */
        event_del(server->listener);
        evtimer_add(server->backoff_timer, CLOCK_AFTER(BACKOFF_MS));
    }
    if (fd < 0)
        return;
    /* The listener's linger time of zero would discard the end of the response. */
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){0}, sizeof(struct linger));
    struct client *client = take_slot(server);
    client->server = server;
    client->deadline_ms = clock_ms() + METRICS_SERVER_TIMEOUT_MS;
    client->event =
        memory_checked(event_new(event_get_base(server->listener), fd, EV_READ, on_client, client));
    event_add(client->event, CLOCK_AFTER(METRICS_SERVER_TIMEOUT_MS));
}

struct metrics_server *metrics_server_new(struct event_base *base,
                                          const struct gateway_settings *gateway,
                                          const struct audit *audit)
{
    struct metrics_server *server = memory_zeroed(sizeof *server);
    server->gateway = gateway;
    server->audit = audit;
    server->listener = memory_checked(
        event_new(base, gateway->metrics_listener, EV_READ | EV_PERSIST, on_listener, server));
    server->backoff_timer = memory_checked(evtimer_new(base, on_listener, server));
    event_add(server->listener, NULL);
    return server;
}

void metrics_server_report_stopping(struct metrics_server *server)
{
    server->is_stopping = true;
}

void metrics_server_free(struct metrics_server *server)
{
    if (!server)
        return;
    for (size_t i = 0; i < COUNT_OF(server->clients); i++)
        close_client(&server->clients[i]);
    event_free(server->backoff_timer);
    event_free(server->listener);
    close(server->gateway->metrics_listener);
    free(server);
}
