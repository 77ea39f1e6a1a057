#include "proxy/gate/happy_eyeballs.h"

#include "common/clock.h"
#include "common/memory.h"

#include <netinet/tcp.h>

struct attempt {
    struct happy_eyeballs *dial;
    struct address address;
    struct event *event; /* NULL unless the attempt is in progress */
    int given_socket;    /* -1 if there is none, or once it is in use */
};

struct happy_eyeballs {
    struct event_base *base;
    struct waiter *waiter; /* NULL during happy_eyeballs_start, whose caller needs no waking */
    struct event *timer;
    int64_t deadline_ms;
    uint16_t port;
    bool has_given_sockets;
    bool done;
    struct happy_eyeballs_result result;
    size_t count;
    size_t started;
    size_t in_progress;
    struct attempt attempts[];
};

static void start_next(struct happy_eyeballs *dial);

static int end_attempt(struct attempt *attempt)
{
    const int fd = event_get_fd(attempt->event);
    event_free(attempt->event);
    attempt->event = NULL;
    attempt->dial->in_progress--;
    return fd;
}

static void stop(struct happy_eyeballs *dial)
{
    for (size_t i = 0; i < dial->count; i++) {
        memory_auto_close(&dial->attempts[i].given_socket);
        dial->attempts[i].given_socket = -1;
        if (dial->attempts[i].event)
            close(end_attempt(&dial->attempts[i]));
    }
    event_del(dial->timer);
}

static void finish(struct happy_eyeballs *dial)
{
    stop(dial);
    dial->done = true;
    if (dial->waiter)
        wait_queue_wake(dial->waiter);
}

/* "No route for this family" is the least useful error, so it never replaces an earlier one. */
static void record_failure(const struct attempt *attempt, int error)
{
    struct happy_eyeballs_result *result = &attempt->dial->result;
    if (!result->error || (error != ENETUNREACH && error != EAFNOSUPPORT && error != EADDRNOTAVAIL))
        *result = (struct happy_eyeballs_result){-1, error, attempt->address};
}

/*
 * A server may answer and reset before this check runs. Reading SO_ERROR would then lose the
 * answer, so the check uses the TCP state and a peek. Returns EINPROGRESS during the handshake.
 */
static int connect_error(int fd)
{
    struct tcp_info info;
    if (getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}) < 0)
        return errno;
    if (info.tcpi_state == TCP_SYN_SENT || info.tcpi_state == TCP_SYN_RECV)
        return EINPROGRESS;
    if (info.tcpi_state != TCP_CLOSE)
        return 0;
    char byte;
    if (recv(fd, &byte, 1, MSG_PEEK) < 0)
        return errno;
    return 0;
}

static void succeed(const struct attempt *attempt, int fd)
{
    attempt->dial->result = (struct happy_eyeballs_result){.fd = fd, .address = attempt->address};
    finish(attempt->dial);
}

static void on_connected(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    struct attempt *attempt = context;
    struct happy_eyeballs *dial = attempt->dial;
    end_attempt(attempt);
    const int error = connect_error(fd);
    if (error) {
        close(fd);
        record_failure(attempt, error);
        start_next(dial);
    } else {
        succeed(attempt, fd);
    }
}

/* With zero linger, a dying proxy resets the connection, so a cut upload never looks complete. */
static bool set_options(int fd)
{
    const struct linger reset = {.l_onoff = 1};
    if (setsockopt(fd, SOL_SOCKET, SO_LINGER, &reset, sizeof reset) < 0)
        return false;
    return setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0;
}

/*
 * Returns 0, EINPROGRESS or an error. A server on this machine has answered by the time that
 * connect returns, which saves a turn of the loop and two changes to the epoll set.
 */
static int begin_connect(int fd, const union socket_address *target, socklen_t length)
{
    if (!set_options(fd))
        return errno;
    if (connect(fd, &target->any, length) == 0)
        return 0;
    return errno == EINPROGRESS ? connect_error(fd) : errno;
}

static int take_socket(struct attempt *attempt, int family)
{
    if (!attempt->dial->has_given_sockets)
        return socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    const int fd = attempt->given_socket;
    attempt->given_socket = -1;
    errno = EAFNOSUPPORT;
    return fd;
}

static bool start_attempt(struct attempt *attempt)
{
    struct happy_eyeballs *dial = attempt->dial;
    union socket_address target;
    const socklen_t length = address_to_socket(&attempt->address, dial->port, &target);
    const int fd = take_socket(attempt, target.any.sa_family);
    if (fd < 0) {
        record_failure(attempt, errno);
        return false;
    }
    const int error = begin_connect(fd, &target, length);
    if (error == 0) {
        succeed(attempt, fd);
        return true;
    }
    if (error != EINPROGRESS) {
        record_failure(attempt, error);
        memory_auto_close(&fd);
        return false;
    }
    attempt->event = memory_checked(event_new(dial->base, fd, EV_WRITE, on_connected, attempt));
    event_add(attempt->event, NULL);
    dial->in_progress++;
    return true;
}

static void start_next(struct happy_eyeballs *dial)
{
    while (dial->started < dial->count) {
        if (start_attempt(&dial->attempts[dial->started++]))
            break;
    }
    if (dial->done)
        return;
    const int64_t left = dial->deadline_ms - clock_ms();
    if (dial->in_progress > 0 && left <= 0)
        record_failure(&dial->attempts[0], ETIMEDOUT);
    if (dial->in_progress == 0 || left <= 0) {
        finish(dial);
        return;
    }
    const int64_t wait = dial->started < dial->count ? HAPPY_EYEBALLS_STAGGER_MS : left;
    evtimer_add(dial->timer, CLOCK_AFTER(wait));
}

static void on_timer(evutil_socket_t fd, short what, void *dial)
{
    (void)fd;
    (void)what;
    start_next(dial);
}

static void interleave(struct happy_eyeballs *dial, const struct address *addresses,
                       const int *sockets, size_t count)
{
    size_t next[] = {[ADDRESS_V4] = 0, [ADDRESS_V6] = 0};
    for (enum address_family family = ADDRESS_V6; dial->count < count;
         family = family == ADDRESS_V6 ? ADDRESS_V4 : ADDRESS_V6) {
        while (next[family] < count && addresses[next[family]].family != family)
            next[family]++;
        if (next[family] == count)
            continue;
        const size_t index = next[family]++;
        dial->attempts[dial->count++] =
            (struct attempt){dial, addresses[index], NULL, sockets ? sockets[index] : -1};
    }
}

struct happy_eyeballs *happy_eyeballs_start(struct event_base *base,
                                            const struct address *addresses, const int *sockets,
                                            size_t count, uint16_t port, struct waiter *waiter)
{
    struct happy_eyeballs *dial = memory_zeroed(sizeof *dial + count * sizeof *dial->attempts);
    dial->base = base;
    dial->timer = memory_checked(evtimer_new(base, on_timer, dial));
    dial->deadline_ms = clock_ms() + HAPPY_EYEBALLS_TIMEOUT_MS;
    dial->port = port;
    dial->result.fd = -1;
    dial->has_given_sockets = sockets != NULL;
    interleave(dial, addresses, sockets, count);
    start_next(dial);
    dial->waiter = waiter;
    return dial;
}

bool happy_eyeballs_take_result(struct happy_eyeballs *dial, struct happy_eyeballs_result *out)
{
    if (!dial->done)
        return false;
    *out = dial->result;
    dial->result.fd = -1;
    return true;
}

void happy_eyeballs_free(struct happy_eyeballs *dial)
{
    if (!dial)
        return;
    stop(dial);
    memory_auto_close(&dial->result.fd);
    event_free(dial->timer);
    free(dial);
}
