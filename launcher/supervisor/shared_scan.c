#include "launcher/supervisor/shared_scan.h"

#include "common/clock.h"
#include "common/text.h"
#include "launcher/control/protocol.h"

#include <fcntl.h>
#include <sys/timerfd.h>

enum {
    BACKLOG = 256,
    LEADER_TIMEOUT_NS = 250 * 1000 * 1000,
    AT_ONCE_NS = 1,
    VERSION = 1, /* Runs share a scan only if they look for the same servers. */
};

/* Runs share a scan only if they see the same processes and the same paths. */
static socklen_t make_address(struct sockaddr_un *out)
{
    static const char *const NAMESPACES[] = {"/proc/self/ns/pid", "/proc/self/ns/user",
                                             "/proc/self/ns/mnt"};
    uintmax_t ids[COUNT_OF(NAMESPACES)];
    for (size_t i = 0; i < COUNT_OF(NAMESPACES); i++) {
        struct stat status;
        if (stat(NAMESPACES[i], &status) < 0)
            return 0;
        ids[i] = status.st_ino;
    }
    AUTO_FREE char *name = memory_format("sbx-net-scan-%d/%u/%u/%ju/%ju/%ju", VERSION, geteuid(),
                                         getegid(), ids[0], ids[1], ids[2]);
    *out = (struct sockaddr_un){.sun_family = AF_UNIX};
    text_copy(out->sun_path + 1, sizeof out->sun_path - 1, name);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(out->sun_path + 1));
}

static void set_timer(const struct shared_scan *scan, long nanoseconds)
{
    timerfd_settime(scan->timer, 0, &(struct itimerspec){.it_value.tv_nsec = nanoseconds}, NULL);
}

/* An expired timer is not set again, as a subscriber may not have seen it yet. */
static void wake_subscribers(struct shared_scan *scan)
{
    set_timer(scan, AT_ONCE_NS);
    memory_auto_close(&scan->timer);
    scan->timer = -1;
}

static int current_timer(struct shared_scan *scan)
{
    if (scan->timer < 0) {
        scan->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
        set_timer(scan, LEADER_TIMEOUT_NS);
    }
    return scan->timer;
}

/* Returns whether the servers differ from those of the last full scan. */
static bool scan_all(struct shared_scan *scan)
{
    AUTO_SERVER_PROCESSES struct server_processes found = {0};
    pid_files_restart(&scan->cursor);
    pid_files_find(NULL, 0, &found);
    AUTO_BUFFER struct buffer text = {0};
    SERVER_PROCESSES_EACH(process, &found)
        buffer_format(&text, "%d %ju %d %s\n", process->pid, (uintmax_t)process->status.st_ino,
                      process->is_named, process->pid_file);
    AUTO_FREE char *earlier = scan->servers;
    scan->servers = memory_format("%.*s", (int)text.length, text.length ? text.memory : "");
    return !earlier || strcmp(earlier, scan->servers) != 0;
}

static void on_tick(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct shared_scan *scan = context;
    AUTO_SERVER_PROCESSES struct server_processes found = {0};
    bool has_news;
    if (pid_files_find_new(NULL, 0, &scan->cursor, &found))
        has_news = found.count > 0;
    else
        has_news = scan_all(scan);
    if (has_news)
        wake_subscribers(scan);
    else
        set_timer(scan, LEADER_TIMEOUT_NS);
}

/* A leader that is itself confined may not see the processes of the subscriber's surroundings. */
static bool can_inspect(pid_t pid)
{
    AUTO_FREE char *link = memory_format("/proc/%d/cwd", pid);
    return readlink(link, &(char){0}, 1) > 0;
}

static void on_subscriber(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    struct shared_scan *scan = context;
    AUTO_CLOSE const int client = accept4(fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (client < 0) {
        if (errno != EAGAIN) /* Without a free descriptor, the listener would stay readable. */
            shared_scan_stop(scan);
        return;
    }
    if (can_inspect(control_peer(client)))
        packet_send(client, &(char){0}, 1, &(struct packet_fds){{current_timer(scan)}, 1});
}

static void lead(struct shared_scan *scan, int listener)
{
    scan->timer = -1;
    scan->listener =
        memory_checked(event_new(scan->base, listener, EV_READ | EV_PERSIST, on_subscriber, scan));
    scan->tick = memory_checked(event_new(scan->base, -1, EV_PERSIST, on_tick, scan));
    event_add(scan->listener, NULL);
    event_add(scan->tick, CLOCK_AFTER(PID_FILES_CHECK_MS));
    scan_all(scan);
}

/* Any user can bind an abstract name, so only a leader of the same user is believed. */
static bool ask_leader(int fd, const struct sockaddr_un *address, socklen_t length)
{
    if (connect(fd, (const struct sockaddr *)address, length) < 0)
        return false;
    return control_peer(fd) > 0;
}

static void lead_or_ask(struct shared_scan *scan)
{
    struct sockaddr_un address;
    const socklen_t length = make_address(&address);
    if (length == 0)
        return;
    const int fd = control_socket();
    if (bind(fd, (const struct sockaddr *)&address, length) < 0) {
        scan->has_asked = ask_leader(fd, &address, length);
        scan->request = fd;
    } else if (listen(fd, BACKLOG) == 0) {
        lead(scan, fd);
    }
    if (!scan->has_asked && !scan->listener)
        memory_auto_close(&fd);
}

static void end_request(struct shared_scan *scan)
{
    if (scan->has_asked)
        close(scan->request);
    scan->has_asked = false;
}

static int take_reply(struct shared_scan *scan)
{
    AUTO_PACKET_FDS struct packet_fds fds = {0};
    const ssize_t length = packet_receive(scan->request, &(char){0}, 1, &fds);
    if (length < 0 && errno == EAGAIN)
        return -1;
    end_request(scan);
    return fds.count == 1 ? fcntl(fds.items[0], F_DUPFD_CLOEXEC, 0) : -1;
}

int shared_scan_subscribe(struct shared_scan *scan)
{
    if (scan->has_asked)
        return take_reply(scan);
    if (!scan->listener)
        lead_or_ask(scan);
    return scan->listener ? fcntl(current_timer(scan), F_DUPFD_CLOEXEC, 0) : -1;
}

void shared_scan_stop(struct shared_scan *scan)
{
    end_request(scan);
    if (!scan->listener)
        return;
    const int listener = event_get_fd(scan->listener);
    event_free(scan->listener);
    close(listener);
    event_free(scan->tick);
    wake_subscribers(scan);
    free(scan->servers);
    *scan = (struct shared_scan){.base = scan->base};
}
