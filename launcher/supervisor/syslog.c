#include "launcher/supervisor/syslog.h"

#include "common/memory.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/syslog.h>
#include <sys/un.h>

enum { MAX_MESSAGE = 32 * 1024, MAX_PER_CALL = 256, CLOSE_TIMEOUT_MS = 2000 };

/* syslog(3) would wait when the socket is full, and say nothing when nobody listens. */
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
    if (lseek(syslog->scan.fd, 0, SEEK_END) < 0 || !connect_socket(syslog))
        return error_set(error, "--syslog: cannot reach the system log at /dev/log: %m");
    syslog->run = audit->run;
    return true;
}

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

void syslog_send(struct syslog *syslog)
{
    struct buffer *message = &syslog->message;
    syslog->behind = false;
    for (int i = 0; i < MAX_PER_CALL; i++) {
        if (message->length == 0 && !load_next(syslog))
            return;
        if (message->length > 0 &&
            send(syslog->socket, message->memory, message->length, MSG_NOSIGNAL) < 0) {
            syslog->behind =
                errno == EAGAIN || connect_socket(syslog); /* it may have been restarted */
            return;
        }
        buffer_free(message);
    }
    syslog->behind = true;
}

bool syslog_close(struct syslog *syslog, struct error *error)
{
    do
        syslog_send(syslog);
    while (syslog->behind && poll(&(struct pollfd){.fd = syslog->socket, .events = POLLOUT}, 1,
                                  CLOSE_TIMEOUT_MS) > 0);
    const bool sent_all = !syslog->behind && syslog->message.length == 0;
    buffer_free(&syslog->message);
    scan_close(&syslog->scan);
    close(syslog->socket);
    return sent_all || error_set(error, "the system log did not take all of this run's records");
}
