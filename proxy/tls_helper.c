#include "proxy/tls_helper.h"

#include "common/clock.h"
#include "common/memory.h"
#include "common/message.h"
#include "common/text.h"
#include "proxy/io/relay.h"

/* After this many rounds a busy session lets the others have a turn. */
enum { MAX_ROUNDS = 8 };

struct helper {
    struct event_base *base;
    struct inspector *inspector;
    const char *failure;
    struct pipe_pool pipes;
};

struct session {
    struct helper *helper;
    struct event channel;
    struct event next_turn;
    struct destination destination;
    struct io_socket server;
    struct io_socket plain;
    struct relay up;
    struct relay down;
    bool is_end_reported;
};

static void destroy(struct session *session)
{
    relay_cancel(&session->up);
    relay_cancel(&session->down);
    buffer_free(&session->down.held);
    io_socket_close(&session->server, false);
    io_socket_close(&session->plain, false);
    event_del(&session->next_turn);
    event_del(&session->channel);
    close(event_get_fd(&session->channel));
    free(session);
}

static void report_failure(const struct session *session, const char *text, bool bad_certificate)
{
    struct message message = {MESSAGE_TLS_FAILED, .as.tls_failed.bad_certificate = bad_certificate};
    text_copy(message.as.tls_failed.text, sizeof message.as.tls_failed.text, text);
    message_send(event_get_fd(&session->channel), &message, -1);
}

static void on_socket(evutil_socket_t fd, short what, void *context);

static bool open_plain_socket(struct session *session)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) < 0)
        return false;
    AUTO_CLOSE const int theirs = ends[1];
    io_socket_open(&session->plain, session->helper->base, ends[0], on_socket, session);
    relay_allow(&session->up, RELAY_ALL);
    relay_allow(&session->down, RELAY_ALL);
    return message_send(event_get_fd(&session->channel),
                        &(struct message){.type = MESSAGE_TLS_READY}, theirs);
}

/* This and the next function return whether the session goes on. */
static bool check_handshake(struct session *session)
{
    const struct tls_socket *tls = session->server.tls;
    if (tls_socket_is_ready(tls))
        return open_plain_socket(session);
    if (!session->server.ended)
        return true;
    const char *verify_error = inspector_verify_error(tls);
    const char *cause = tls->error_reason ? tls->error_reason : "the TLS handshake did not finish";
    report_failure(session, verify_error ? verify_error : cause, verify_error != NULL);
    return false;
}

static bool propagate_close(struct session *session)
{
    if (session->plain.ended)
        relay_finish(&session->up);
    if (!session->server.ended || !relay_is_flushed(&session->down))
        return true;
    if (session->server.error)
        return false;
    if (!session->is_end_reported)
        message_send(event_get_fd(&session->channel), &(struct message){.type = MESSAGE_TLS_ENDED},
                     -1);
    session->is_end_reported = true;
    relay_finish(&session->down);
    return true;
}

/* Reading ahead drives the handshake, and moving `up` sends its records. */
static void drive(struct session *session)
{
    for (int round = 0; round < MAX_ROUNDS; round++) {
        bool changed = relay_read_ahead(&session->down);
        changed |= relay_move(&session->up);
        changed |= relay_move(&session->down);
        const bool is_open = session->plain.fd >= 0;
        const bool goes_on = is_open ? propagate_close(session) : check_handshake(session);
        if (!goes_on) {
            destroy(session);
            return;
        }
        if (!changed)
            return;
    }
    evtimer_add(&session->next_turn, CLOCK_AFTER(0));
}

static void on_socket(evutil_socket_t fd, short what, void *context)
{
    struct session *session = context;
    io_socket_mark_ready(fd == session->server.fd ? &session->server : &session->plain, what);
    drive(session);
}

/* Takes ownership of `fd`. */
static bool connect_session(struct session *session, const struct message_destination *wanted,
                            int fd)
{
    struct helper *helper = session->helper;
    io_socket_open(&session->server, helper->base, fd, on_socket, session);
    if (!helper->inspector) {
        report_failure(session, helper->failure, false);
        return false;
    }
    session->destination.port = wanted->port;
    if (!host_parse(reader_of(wanted->host), &session->destination.host, NULL))
        return false;
    session->server.tls =
        inspector_connect(helper->inspector, &session->destination, TLS_HTTP1, fd);
    session->server.readable = true;
    io_socket_keep_alive(&session->server);
    return true;
}

/* The channel brings one request. Anything after that ends the session. */
static void on_channel(evutil_socket_t channel, short what, void *context)
{
    (void)what;
    struct session *session = context;
    struct message request;
    int fd = -1;
    const enum message_result result =
        message_receive(channel, ROUTE_PROXY_TO_TLS_HELPER, &request, &fd);
    if (result == MESSAGE_NONE)
        return;
    if (fd < 0 || request.type != MESSAGE_TLS_CONNECT || session->server.fd >= 0) {
        memory_auto_close(&fd);
        destroy(session);
        return;
    }
    if (connect_session(session, &request.as.tls_connect, fd))
        drive(session);
    else
        destroy(session);
}

static void on_proxy(evutil_socket_t proxy, short what, void *context)
{
    (void)what;
    struct helper *helper = context;
    struct message message;
    int channel = -1;
    if (message_receive(proxy, ROUTE_PROXY_TO_TLS_HELPER, &message, &channel) == MESSAGE_CLOSED)
        event_base_loopbreak(helper->base);
    if (channel < 0)
        return;
    struct session *session = memory_zeroed(sizeof *session);
    session->helper = helper;
    session->server.fd = session->plain.fd = -1;
    session->up =
        (struct relay){.from = &session->plain, .to = &session->server, .pipes = &helper->pipes};
    session->down =
        (struct relay){.from = &session->server, .to = &session->plain, .pipes = &helper->pipes};
    evtimer_assign(&session->next_turn, helper->base, on_socket, session);
    event_assign(&session->channel, helper->base, channel, EV_READ | EV_PERSIST, on_channel,
                 session);
    event_add(&session->channel, NULL);
}

void tls_helper_run(int channel, struct inspector *inspector, const char *failure)
{
    struct helper helper = {
        .base = memory_checked(event_base_new()), .inspector = inspector, .failure = failure};
    pipe_pool_init(&helper.pipes, helper.base);
    struct event from_proxy;
    event_assign(&from_proxy, helper.base, channel, EV_READ | EV_PERSIST, on_proxy, &helper);
    event_add(&from_proxy, NULL);
    event_base_dispatch(helper.base);
}
