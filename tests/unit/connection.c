/*
 * Drives whole connections through the proxy, in a network namespace of their own. Clients and
 * servers send in random pieces, half-close and reset, while the rules change and the log fails at
 * random. After every step, whatever has reached a server must already have its record.
 */
#include "proxy/conn/connection.h"
#include "audit/scan.h"
#include "tests/unit/support.h"

#include <fcntl.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/wait.h>

enum { EPISODES = 400, STEPS = 150, MAX_CLIENTS = 6, MAX_SERVERS = 64, HOSTS = 2, PORTS = 3 };

static const char *const NAMES[HOSTS] = {"a.test", "b.test"};
static const char *const ADDRESSES[HOSTS] = {"203.0.113.11", "203.0.113.12"};
static const uint16_t PORT_NUMBERS[PORTS] = {80, 443, 7000};

/* No policy allows /secret. The first denies nothing else. */
#define ALWAYS "!a.test:80 path=/secret*\n!b.test:80 path=/secret*\n"
static const struct {
    const char *text;
    bool denies[HOSTS];
} POLICIES[] = {
    {ALWAYS "*:80,443,7000\n", {false, false}},
    {ALWAYS "*:80,443,7000\n!a.test\n", {true, false}},
    {ALWAYS "*:80,443,7000\n!203.0.113.12\n", {false, true}},
    {ALWAYS "a.test:80,443,7000\n", {false, true}},
    {ALWAYS "*:80,443,7000\n!* path=/c1*\n", {false, false}},
    {ALWAYS, {true, true}},
};

struct peer {
    int fd; /* -1 once it has closed */
    size_t host;
    struct buffer unsent;
    struct buffer received;
    size_t answered;
};

struct world {
    int episode;
    int listeners[HOSTS][PORTS];
    struct gate gate;
    struct connections connections;
    struct audit audit;
    int log_file;
    bool log_fails;
    size_t policy;
    struct peer clients[MAX_CLIENTS];
    size_t client_count;
    struct peer servers[MAX_SERVERS];
    size_t server_count;

    struct scan log;
    struct strings started_paths;
    size_t allowed[HOSTS][PORTS];
    size_t accepted[HOSTS][PORTS];
    size_t requests_begun; /* at the servers */
    size_t requests_logged;
    size_t closes;
    size_t lost;
};

/* Totals over all episodes, which show that the interesting cases are reached. */
static struct {
    size_t requests, responses, cuts, gaps;
} reached;

/* Criterion's own assertions do not work in a forked child. */
#define CHECK(world, condition)                                                            \
    ((condition) ? (void)0                                                                 \
                 : (fprintf(stderr, "episode %d, line %d: not so: %s\n", (world)->episode, \
                            __LINE__, #condition),                                         \
                    _exit(1)))

static void enter_namespaces(struct world *world)
{
    AUTO_FREE char *hosts =
        memory_format("%s %s\n%s %s\n", ADDRESSES[0], NAMES[0], ADDRESSES[1], NAMES[1]);
    write_file("hosts", reader_of(hosts));
    CHECK(world, unshare(CLONE_NEWUSER | CLONE_NEWNET | CLONE_NEWNS) == 0);
    CHECK(world, mount("hosts", "/etc/hosts", NULL, MS_BIND, NULL) == 0);
    AUTO_CLOSE const int control = socket(AF_INET, SOCK_DGRAM, 0);
    CHECK(world, ioctl(control, SIOCSIFFLAGS,
                       &(struct ifreq){.ifr_name = "lo", .ifr_flags = IFF_UP}) == 0);
    /* On the loopback device, an address makes its whole /24 local. */
    const struct address own = address_of("203.0.113.1");
    union socket_address name;
    address_to_socket(&own, 0, &name);
    CHECK(world, ioctl(control, SIOCSIFADDR,
                       &(struct ifreq){.ifr_name = "lo:1", .ifr_addr = name.any}) == 0);
}

static int new_socket(void)
{
    const int fd = socket(AF_INET, SOCK_STREAM, 0);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return fd;
}

static socklen_t server_address(size_t host, size_t port, union socket_address *out)
{
    const struct address address = address_of(ADDRESSES[host]);
    return address_to_socket(&address, PORT_NUMBERS[port], out);
}

static void listen_all(struct world *world)
{
    for (size_t i = 0; i < (size_t)HOSTS * PORTS; i++) {
        union socket_address name;
        const socklen_t length = server_address(i / PORTS, i % PORTS, &name);
        const int fd = world->listeners[i / PORTS][i % PORTS] = new_socket();
        CHECK(world, bind(fd, &name.any, length) == 0 && listen(fd, MAX_SERVERS) == 0);
        fcntl(fd, F_SETFL, O_NONBLOCK);
    }
}

static void note_record(struct world *world, const json_t *record)
{
    const char *event = scan_text(record, "event");
    const bool allows = strcmp(scan_text(record, "verdict"), "allow") == 0;
    for (size_t i = 0; allows && strcmp(event, "connect") == 0 && i < (size_t)HOSTS * PORTS; i++)
        world->allowed[i / PORTS][i % PORTS] +=
            strcmp(scan_text(record, "host"), NAMES[i / PORTS]) == 0 &&
            scan_number(record, "port") == PORT_NUMBERS[i % PORTS];
    if (strcmp(event, "request-start") == 0)
        memory_strings_add(&world->started_paths, scan_text(record, "path"));
    if (strcmp(event, "request") == 0)
        CHECK(world,
              allows == memory_strings_have(&world->started_paths, scan_text(record, "path")));
    world->requests_logged += allows && strcmp(event, "request") == 0;
    world->closes += strcmp(event, "close") == 0;
    world->lost += scan_number(record, "lost");
    reached.responses += scan_number(record, "status") == 200;
    reached.cuts += strcmp(scan_text(record, "error"), "no longer allowed") == 0;
    reached.gaps += strcmp(event, "gap") == 0;
}

static void read_log(struct world *world)
{
    for (json_t *record; (record = scan_next(&world->log, true)); json_decref(record))
        note_record(world, record);
}

static void accept_all(struct world *world)
{
    for (size_t i = 0; i < (size_t)HOSTS * PORTS; i++) {
        const size_t host = i / PORTS;
        for (int fd;
             (fd = accept4(world->listeners[host][i % PORTS], NULL, NULL, SOCK_NONBLOCK)) >= 0;) {
            CHECK(world, ++world->accepted[host][i % PORTS] <= world->allowed[host][i % PORTS]);
            CHECK(world, world->server_count < MAX_SERVERS);
            world->servers[world->server_count++] = (struct peer){.fd = fd, .host = host};
        }
    }
}

/* Every request's method is QUERY, and no other byte that a client sends is a Q. */
static void check_requests(struct world *world, struct peer *server)
{
    static const char *const RESPONSES[] = {
        "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok",
        ("HTTP/1.1 100 Continue\r\n\r\n"
         "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n"),
        "HTTP/1.1 200 OK\r\n\r\nuntil the end",
        "nonsense\r\n\r\n",
    };
    struct reader rest = buffer_bytes(&server->received);
    for (size_t count = 1; reader_until(&rest, 'Q', NULL); count++) {
        struct reader path;
        if (reader_skip(&rest, "UERY ") && reader_until(&rest, ' ', &path)) {
            AUTO_FREE char *text = memory_format("%.*s", (int)path.length, path.data);
            CHECK(world,
                  memory_strings_have(&world->started_paths, text) && !strstr(text, "secret"));
        }
        if (count <= server->answered)
            continue;
        server->answered++;
        reached.requests++;
        CHECK(world, ++world->requests_begun <= world->started_paths.count);
        buffer_format(&server->unsent, "%s",
                      RESPONSES[random_below(8) ? random_below(2) : 2 + random_below(2)]);
    }
}

/* Runs a few turns of the proxy's loop, not always enough to finish, and checks the results. */
static void run_proxy(struct world *world, unsigned turns)
{
    while (turns-- > 0)
        event_base_loop(world->gate.base, EVLOOP_NONBLOCK | EVLOOP_ONCE);
    read_log(world);
    accept_all(world);
    for (struct peer *server = world->servers; server < world->servers + world->server_count;
         server++) {
        char bytes[4096];
        const ssize_t count = recv(server->fd, bytes, sizeof bytes, 0);
        if (count <= 0)
            continue;
        CHECK(world, !POLICIES[world->policy].denies[server->host]);
        buffer_add(&server->received, bytes, (size_t)count);
        check_requests(world, server);
    }
}

static void add_requests(struct peer *client, size_t number, bool to_proxy)
{
    static const char *const ENDINGS[] = {
        "\r\n", "Content-Length: 4\r\n\r\nbody",
        "Transfer-Encoding: chunked\r\n\r\n4\r\nbody\r\n0\r\n\r\n",
        "Transfer-Encoding: chunked\r\n\r\nbroken\r\n"};
    for (unsigned i = 0, count = 1 + random_below(4); i < count; i++) {
        const char *host = NAMES[random_below(to_proxy ? 3 : 20) ? client->host : !client->host];
        buffer_format(&client->unsent, "QUERY %s%s/%sc%zu-%u HTTP/1.1\r\nHost: %s\r\n%s",
                      to_proxy ? "http://" : "", to_proxy ? host : "",
                      random_below(10) ? "" : "secret/", number, i, host,
                      ENDINGS[random_below(10) ? random_below(3) : 3]);
    }
}

static void add_hello(struct peer *client)
{
    static const char START[] = "\x16\3\1\0\x3e\1\0\0\x3a\3\3"
                                "................................"
                                "\0\0\2\x13\1\1\0\0\x0f\0\0\0\x0b\0\x09\0\0\6";
    buffer_add(&client->unsent, START, sizeof START - 1);
    buffer_format(&client->unsent, "%s", NAMES[random_below(5) ? client->host : !client->host]);
    buffer_add(&client->unsent, "\x17\3\3\0\4data", 9);
}

static enum socket_role write_script(struct peer *client, size_t number, size_t port)
{
    static const enum socket_role ROLES[] = {SOCKET_HTTP, SOCKET_SOCKS, SOCKET_SHARED};
    const enum socket_role role = PICK(ROLES);
    const bool by_socks = role == SOCKET_SOCKS || (role == SOCKET_SHARED && random_below(2));
    const bool is_plain = !by_socks && port == 0 && random_below(2);
    const uint16_t wanted = PORT_NUMBERS[port];
    if (by_socks)
        buffer_format(&client->unsent, "\5\1%c\5\1%c\3\6%s%c%c", 0, 0, NAMES[client->host],
                      wanted >> 8, wanted & 0xff);
    else if (!is_plain)
        buffer_format(&client->unsent, "CONNECT %s:%u HTTP/1.1\r\n\r\n", NAMES[client->host],
                      wanted);
    if (port == 0)
        add_requests(client, number, is_plain);
    else if (port == 1)
        add_hello(client);
    else
        buffer_add(&client->unsent, "\0some other protocol", 20);
    return role;
}

/* A server's listener makes the client's pair of sockets too, of which the proxy gets one. */
static void add_client(struct world *world)
{
    const size_t number = world->client_count++;
    struct peer *client = &world->clients[number];
    *client = (struct peer){.fd = new_socket(), .host = random_below(HOSTS)};
    const enum socket_role role =
        write_script(client, number, random_below(2) ? 0 : random_below(PORTS));
    union socket_address name;
    const socklen_t length = server_address(0, 0, &name);
    accept_all(world);
    CHECK(world, connect(client->fd, &name.any, length) == 0);
    const int accepted = accept4(world->listeners[0][0], NULL, NULL, SOCK_NONBLOCK);
    CHECK(world, accepted >= 0);
    connection_start(&world->connections, role, 0, accepted);
}

static void close_peer(struct peer *peer, bool reset)
{
    setsockopt(peer->fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = reset},
               sizeof(struct linger));
    memory_auto_close(&peer->fd);
    peer->fd = -1;
}

static void act(struct peer *peer)
{
    const unsigned choice = random_below(100);
    if (choice < 2) {
        close_peer(peer, choice == 0);
    } else if (choice < 4) {
        shutdown(peer->fd, SHUT_WR);
    } else if (peer->unsent.length > 0) {
        const size_t size = 1 + random_below(choice < 30 ? 3 : (unsigned)peer->unsent.length);
        const size_t count = size < peer->unsent.length ? size : peer->unsent.length;
        send(peer->fd, buffer_bytes(&peer->unsent).data, count, MSG_NOSIGNAL | MSG_DONTWAIT);
        buffer_drop(&peer->unsent, count);
    }
}

static void reload(struct world *world)
{
    world->policy = random_below(2) ? 0 : random_below(COUNT_OF(POLICIES));
    gate_set_policy(&world->gate, policy_of(POLICIES[world->policy].text));
    connection_wake_all(&world->connections);
}

static void set_log_failing(struct world *world, bool fails)
{
    AUTO_CLOSE const int full = open("/dev/full", O_RDWR);
    CHECK(world, dup2(fails ? full : world->log_file, world->audit.fd) >= 0);
    world->log_fails = fails;
}

static void step(struct world *world)
{
    const unsigned choice = random_below(100);
    if (choice < 3)
        reload(world);
    else if (choice < (world->log_fails ? 20 : 5))
        set_log_failing(world, !world->log_fails);
    else if (choice < 25 && world->client_count < MAX_CLIENTS)
        add_client(world);
    else if (choice < 55 && world->server_count > 0)
        act(&world->servers[random_below((unsigned)world->server_count)]);
    else if (world->client_count > 0)
        act(&world->clients[random_below((unsigned)world->client_count)]);
    run_proxy(world, random_below(4));
}

static void start(struct world *world)
{
    static const struct upstream_route DIRECT = {0};
    static const struct secrets NO_SECRETS = {0};

    static const struct address_range ALL = {0};
    world->log_file = memfd_create("log", 0);
    AUTO_FREE char *again = memory_format("/proc/self/fd/%d", world->log_file);
    world->log = (struct scan){.fd = open(again, O_RDONLY)};
    audit_begin(&world->audit, dup(world->log_file), "run");
    struct gate *gate = &world->gate;
    *gate = (struct gate){.base = event_base_new(),
                          .policy = policy_of(POLICIES[0].text),
                          .route = &DIRECT,
                          .secrets = &NO_SECRETS,

                          .asks.supervisor = -1};
    CHECK(world, address_range_parse(reader_of("198.18.0.0/15"), &gate->fake_ips.range, NULL));
    gate->resolver = resolver_new(gate->base);
    access_log_init(&gate->access_log, gate->base, &world->audit, -1);
    connection_init_all(&world->connections, gate, MAX_CLIENTS - 1);
    world->connections.clients = &ALL;
    world->connections.client_count = 1;
}

static void free_peers(struct peer *peers, size_t count)
{
    for (struct peer *peer = peers; peer < peers + count; peer++) {
        close_peer(peer, true);
        buffer_free(&peer->unsent);
        buffer_free(&peer->received);
    }
}

static void finish(struct world *world)
{
    struct gate *gate = &world->gate;
    set_log_failing(world, false);
    connection_end_all(&world->connections);
    access_log_finish(&gate->access_log);
    CHECK(world, audit_report_gap(&world->audit));
    run_proxy(world, 0);
    const size_t due = audit_totals(&world->audit).allowed + world->started_paths.count;
    CHECK(world, world->closes + world->requests_logged <= due);
    CHECK(world, world->closes + world->requests_logged + world->lost >= due);
    CHECK(world, world->connections.input_budget.size + world->connections.output_budget.size == 0);

    free_peers(world->clients, world->client_count);
    free_peers(world->servers, world->server_count);
    memory_strings_free(&world->started_paths);
    scan_close(&world->log);
    close(world->log_file);
    close(world->audit.fd);
    resolver_free(gate->resolver);
    local_addresses_free(&gate->local_addresses);
    policy_free(gate->policy);
    event_base_free(gate->base);
}

static int count_descriptors(void)
{
    int count = 0;
    for (int fd = 0; fd < 1024; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

static _Noreturn void run_episodes(void)
{
    struct world shared = {0};
    enter_namespaces(&shared);
    listen_all(&shared);
    const int descriptors = count_descriptors();
    for (; shared.episode < EPISODES; shared.episode++) {
        struct world world = shared;
        start(&world);
        for (int i = 0; i < STEPS; i++)
            step(&world);
        finish(&world);
    }
    CHECK(&shared, count_descriptors() == descriptors);
    CHECK(&shared, reached.requests > EPISODES && reached.responses > EPISODES / 2);
    CHECK(&shared, reached.cuts > EPISODES / 4 && reached.gaps > EPISODES / 4);
    _exit(0);
}

TestSuite(connection, .fini = scratch_remove);

TEST(connection, no_byte_reaches_a_server_before_its_record)
{
    scratch_enter();
    const pid_t child = fork(); /* A process with threads cannot make a user namespace. */
    if (child == 0)
        run_episodes();
    int status = -1;
    cr_assert(waitpid(child, &status, 0) == child);
    cr_expect_eq(status, 0);
}
