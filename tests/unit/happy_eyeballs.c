/* Dials listeners on the loopback of a network namespace of the test's own. */
#include "proxy/gate/happy_eyeballs.h"
#include "tests/unit/support.h"

#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

enum { STAYS_PORT = 7001, LEAVES_PORT = 7002 };

/* Criterion's own assertions do not work in a forked child. */
#define CHECK(condition)   \
    ((condition) ? (void)0 \
                 : (fprintf(stderr, "line %d: not so: %s\n", __LINE__, #condition), _exit(1)))

struct caller {
    struct waiter waiter;
    struct happy_eyeballs *dial;
    bool has_result;
    struct happy_eyeballs_result result;
};

static void take_result(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct caller *caller = context;
    caller->has_result = happy_eyeballs_take_result(caller->dial, &caller->result);
}

static struct caller *call(struct event_base *base, uint16_t port)
{
    const struct address address = address_of("127.0.0.1");
    struct caller *caller = memory_zeroed(sizeof *caller);
    caller->waiter.wake = evtimer_new(base, take_result, caller);
    caller->dial = happy_eyeballs_start(base, &address, NULL, 1, port, &caller->waiter);
    take_result(-1, 0, caller);
    return caller;
}

/* The listener queues one connection. It drops further SYNs, which are sent again in a second. */
static int listen_for_one(uint16_t port)
{
    const struct address address = address_of("127.0.0.1");
    union socket_address name;
    const socklen_t length = address_to_socket(&address, port, &name);
    const int fd = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(bind(fd, &name.any, length) == 0);
    CHECK(listen(fd, 0) == 0);
    return fd;
}

static _Noreturn void dial_all(void)
{
    CHECK(unshare(CLONE_NEWUSER | CLONE_NEWNET) == 0);
    CHECK(ioctl(socket(AF_INET, SOCK_DGRAM, 0), SIOCSIFFLAGS,
                &(struct ifreq){.ifr_name = "lo", .ifr_flags = IFF_UP}) == 0);
    struct event_base *base = event_base_new();
    const struct caller *refused = call(base, STAYS_PORT);
    event_base_dispatch(base);
    CHECK(refused->has_result && refused->result.error == ECONNREFUSED);

    const int stays = listen_for_one(STAYS_PORT);
    const int leaves = listen_for_one(LEAVES_PORT);
    const struct caller *prompt[] = {call(base, STAYS_PORT), call(base, LEAVES_PORT)};
    event_base_dispatch(base);
    for (size_t i = 0; i < COUNT_OF(prompt); i++)
        CHECK(prompt[i]->has_result && prompt[i]->result.fd >= 0);

    const struct caller *late = call(base, STAYS_PORT);
    const struct caller *late_refused = call(base, LEAVES_PORT);
    CHECK(!late->has_result && !late_refused->has_result);
    CHECK(accept(stays, NULL, NULL) >= 0);
    close(leaves);
    event_base_dispatch(base);
    CHECK(late->has_result && late->result.fd >= 0);
    CHECK(late_refused->has_result && late_refused->result.error == ECONNREFUSED);
    _exit(0);
}

TEST(happy_eyeballs, a_server_may_accept_or_refuse_at_once_or_later)
{
    const pid_t child = fork(); /* A process with threads cannot make a user namespace. */
    if (child == 0)
        dial_all();
    int status;
    cr_assert_eq(waitpid(child, &status, 0), child);
    cr_expect_eq(status, 0);
}
