#include "launcher/supervisor/syslog.h"

#include "common/memory.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/syslog.h>
#include <sys/un.h>

enum { MAX_MESSAGE = 32 * 1024, MAX_PER_CALL = 256, CLOSE_TIMEOUT_MS = 2000 };

/* syslog(3) is not used: it blocks when the socket is full, and is silent when nobody listens. */
static bool connect_socket(const struct syslog *syslog)
{
    static const struct sockaddr_un ADDRESS = {AF_UNIX, "/dev/log"};
    return connect(syslog->socket, (const struct sockaddr *)&ADDRESS, sizeof ADDRESS) == 0;
}

bool syslog_open(struct syslog *syslog, const struct audit *audit, struct error *error)
{
    AUTO_FREE char *log_path = memory_format("/proc/self/fd/%d", audit->fd);
    *syslog = (struct syslog){
        .scan.fd = open(log_path, O_RDONLY | O_CLOEXEC),
        .socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0),
    };
    if (lseek(syslog->scan.fd, 0, SEEK_END) < 0)
        return error_set(error, "--syslog: cannot reach the system log at /dev/log: %m");
    if (!connect_socket(syslog))
        return error_set(error, "--syslog: cannot reach the system log at /dev/log: %m");
    syslog->run = audit->run;
    return true;
}

/* Reads one record, and formats it as `message` if it is this run's. Returns false at the end. */
static bool load_next(struct syslog *syslog)
{
    json_t *record = scan_next(&syslog->scan, true);
    if (strcmp(scan_text(record, "run"), syslog->run) == 0) { /* runs may share a --log file */
        const int level = strcmp(scan_text(record, "verdict"), "deny") == 0 ? LOG_NOTICE : LOG_INFO;
        AUTO_FREE char *text = memory_checked(json_dumps(record, JSON_COMPACT | JSON_ENSURE_ASCII));
        buffer_format(&syslog->message, "<%d>sbx-net[%d]: %.*s", LOG_USER | level, getpid(),
                      MAX_MESSAGE, text);
    }
    const bool found = record != NULL;
    json_decref(record);
    return found;
}

/* Sends `message`, if there is one. A failure sets `behind` if another try may succeed. */
static bool send_message(struct syslog *syslog)
{
    const struct buffer *message = &syslog->message;
    if (message->length == 0)
        return true;
    if (send(syslog->socket, message->memory, message->length, MSG_NOSIGNAL) >= 0)
        return true;
    if (errno == EAGAIN)
        syslog->behind = true;
    else if (errno == ECONNREFUSED || errno == ENOTCONN || errno == ECONNRESET)
        syslog->behind = connect_socket(syslog); /* The daemon may have been restarted. */
    return false;
}

void syslog_send(struct syslog *syslog)
{
    struct buffer *message = &syslog->message;
    syslog->behind = false;
    for (int i = 0; i < MAX_PER_CALL; i++) {
        if (message->length == 0) {
            if (!load_next(syslog))
                return;
        }
        if (!send_message(syslog))
            return;
        buffer_free(message);
    }
    syslog->behind = true;
}

bool syslog_close(struct syslog *syslog, struct error *error)
{
    syslog_send(syslog);
    while (syslog->behind) {
        struct pollfd writable = {.fd = syslog->socket, .events = POLLOUT};
        if (poll(&writable, 1, CLOSE_TIMEOUT_MS) <= 0)
            break;
        syslog_send(syslog);
    }
    const bool sent_all = !syslog->behind && syslog->message.length == 0;
    buffer_free(&syslog->message);
    scan_close(&syslog->scan);
    close(syslog->socket);
    if (!sent_all)
        return error_set(error, "the system log did not take all of this run's records");
    return true;
}
