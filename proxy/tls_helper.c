#include "proxy/tls_helper.h"

#include "common/clock.h"
#include "common/memory.h"
#include "common/message.h"
#include "common/text.h"
#include "proxy/io/relay.h"

/* After this many rounds a busy session lets the others have a turn. */
enum { MAX_ROUNDS = 8 };

/* A client's session outlasts the proxy's connection, while the client reads the last bytes. */
enum { DRAIN_MS = 30000, MAX_SESSIONS = 3 * INSPECTOR_MAX_CONNECTIONS };

struct helper {
    struct event_base *base;
    struct inspector *inspector;
    const char *failure;
    struct pipe_pool pipes;
    size_t session_count;
};

struct session {
    struct helper *helper;
    struct event channel;
    struct event next_turn;
    struct destination destination;
    struct event drain_timer;
    bool is_with_client;
    struct io_socket peer; /* the side that speaks TLS: a server, or else a client */
    struct io_socket plain;
    struct relay up; /* to the peer */
    struct relay down;
    bool is_ready;
    bool is_end_reported;
    bool is_released; /* the proxy has ended its connection */
    bool is_cut;      /* the peer gets a reset in place of an orderly end */
};

static void destroy(struct session *session)
{
    relay_cancel(&session->up);
    relay_cancel(&session->down);
    buffer_free(&session->down.held);
    io_socket_close(&session->peer, session->is_cut);
    io_socket_close(&session->plain, false);
    session->helper->session_count--;
    event_del(&session->drain_timer);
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

static bool report_ready(struct session *session, int plain)
{
    session->is_ready = true;
    relay_allow(&session->up, RELAY_ALL);
    relay_allow(&session->down, RELAY_ALL);
    return message_send(event_get_fd(&session->channel),
                        &(struct message){.type = MESSAGE_TLS_READY}, plain);
}

static bool open_plain_socket(struct session *session)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) < 0)
        return false;
    AUTO_CLOSE const int theirs = ends[1];
    io_socket_open(&session->plain, session->helper->base, ends[0], on_socket, session);
    return report_ready(session, theirs);
}

/* This and the next functions return whether the session goes on. */
static bool check_handshake(struct session *session)
{
    const struct tls_socket *tls = session->peer.tls;
    if (tls_socket_is_ready(tls))
        return session->is_with_client ? report_ready(session, -1) : open_plain_socket(session);
    if (!session->peer.ended)
        return true;
    const char *verify_error = inspector_verify_error(tls);
    const char *cause = tls->error_reason ? tls->error_reason : "the TLS handshake did not finish";
    report_failure(session, verify_error ? verify_error : cause, verify_error != NULL);
    return false;
}

/* After its request, the proxy may say how the client's stream is to end, and then closes the
 * channel. */
static void check_release(struct session *session)
{
    if (session->is_released)
        return;
    struct message message;
    const enum message_result result =
        message_receive(event_get_fd(&session->channel), ROUTE_PROXY_TO_TLS_HELPER, &message, NULL);
    if (result == MESSAGE_NONE)
        return;
    if (result == MESSAGE_RECEIVED && message.type == MESSAGE_TLS_TRUNCATE) {
        session->peer.tls->closed = true; /* so no close_notify is sent */
        return;
    }
    session->is_released = true;
    session->is_cut = result == MESSAGE_RECEIVED;
    event_del(&session->channel);
    evtimer_add(&session->drain_timer, CLOCK_AFTER(DRAIN_MS));
}

static bool propagate_client_close(struct session *session)
{
    if (session->peer.error)
        return false;
    if (session->peer.ended)
        relay_finish(&session->down);
    if (session->peer.write_closed)
        return !session->down.finished && !session->is_released;
    if (!session->plain.ended || !relay_is_flushed(&session->up))
        return true;
    check_release(session); /* The proxy's message is sent before the plain socket ends. */
    if (session->is_cut)
        return false;
    relay_finish(&session->up);
    return !session->up.finished || !session->is_released;
}

static bool propagate_close(struct session *session)
{
    if (session->is_with_client)
        return propagate_client_close(session);
    if (session->plain.ended)
        relay_finish(&session->up);
    if (!session->peer.ended || !relay_is_flushed(&session->down))
        return true;
    if (session->peer.error)
        return false;
    const enum message_type end =
        session->peer.tls->truncated ? MESSAGE_TLS_TRUNCATED : MESSAGE_TLS_ENDED;
    if (!session->is_end_reported)
        message_send(event_get_fd(&session->channel), &(struct message){.type = end}, -1);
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
        const bool was_ready = session->is_ready;
        const bool goes_on = was_ready ? propagate_close(session) : check_handshake(session);
        changed |= session->is_ready != was_ready;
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
    io_socket_mark_ready(fd == session->peer.fd ? &session->peer : &session->plain, what);
    drive(session);
}

static bool accept_client(struct session *session)
{
    const int channel = event_get_fd(&session->channel);
    struct message message;
    int plain = -1;
    message_receive(channel, ROUTE_PROXY_TO_TLS_HELPER, &message, &plain);
    if (plain < 0)
        return false;
    io_socket_open(&session->plain, session->helper->base, plain, on_socket, session);
    char hello[RELAY_MAX_HELD];
    const ssize_t length = recv(channel, hello, sizeof hello, 0);
    if (length <= 0)
        return false;
    session->peer.tls = inspector_accept(session->helper->inspector, &session->destination,
                                         TLS_HTTP1, session->peer.fd);
    buffer_add(&session->peer.tls->early, hello, (size_t)length);
    return true;
}

/* Takes ownership of `fd`. */
static bool start_session(struct session *session, const struct message_destination *wanted, int fd)
{
    struct helper *helper = session->helper;
    io_socket_open(&session->peer, helper->base, fd, on_socket, session);
    if (!helper->inspector) {
        report_failure(session, helper->failure, false);
        return false;
    }
    session->destination.port = wanted->port;
    if (!host_parse(reader_of(wanted->host), &session->destination.host, NULL))
        return false;
    session->peer.readable = true;
    if (session->is_with_client)
        return accept_client(session);
    session->peer.tls = inspector_connect(helper->inspector, &session->destination, TLS_HTTP1, fd);
    io_socket_keep_alive(&session->peer);
    return true;
}

static void on_drain_timeout(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct session *session = context;
    session->is_cut = true;
    destroy(session);
}

static bool is_request(const struct session *session, enum message_type type)
{
    const struct inspector *inspector = session->helper->inspector;
    if (type == MESSAGE_TLS_ACCEPT)
        return inspector && inspector_intercepts(inspector);
    return type == MESSAGE_TLS_CONNECT;
}

/* The channel brings one request. Anything after that ends the session, or lets a client's drain.
 */
static void on_channel(evutil_socket_t channel, short what, void *context)
{
    (void)what;
    struct session *session = context;
    if (session->is_with_client && session->is_ready) {
        check_release(session);
        drive(session);
        return;
    }
    struct message request;
    int fd = -1;
    const enum message_result result =
        message_receive(channel, ROUTE_PROXY_TO_TLS_HELPER, &request, &fd);
    if (result == MESSAGE_NONE)
        return;
    if (fd < 0 || !is_request(session, request.type) || session->peer.fd >= 0) {
        memory_auto_close(&fd);
        destroy(session);
        return;
    }
    session->is_with_client = request.type == MESSAGE_TLS_ACCEPT;
    if (start_session(session, &request.as.tls_connect, fd))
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
    if (helper->session_count == MAX_SESSIONS) {
        close(channel);
        return;
    }
    helper->session_count++;
    struct session *session = memory_zeroed(sizeof *session);
    session->helper = helper;
    session->peer.fd = session->plain.fd = -1;
    session->up =
        (struct relay){.from = &session->plain, .to = &session->peer, .pipes = &helper->pipes};
    session->down =
        (struct relay){.from = &session->peer, .to = &session->plain, .pipes = &helper->pipes};
    evtimer_assign(&session->next_turn, helper->base, on_socket, session);
    evtimer_assign(&session->drain_timer, helper->base, on_drain_timeout, session);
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
