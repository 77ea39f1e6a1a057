#include "launcher/inside/client.h"

#include "common/clock.h"
#include "common/memory.h"
#include "common/text.h"

#include <netinet/in.h>
#include <sys/socket.h>

enum { BUSY_WAIT_MS = 10000, RETRY_MS = 50, MAX_REPLY = 1 << 30 };

/* Returns -1 outside a sandbox. */
static int find_proxy_port(void)
{
    char target[sizeof "65535"] = {0};
    const bool has_link = readlink(INSIDE_PORT_LINK, target, sizeof target - 1) > 0;
    const char *text = has_link ? target : getenv(INSIDE_PORT_VARIABLE);
    uint64_t port;
    if (!text || !text_to_number(text, strlen(text), UINT16_MAX, &port))
        return -1;
    return (int)port;
}

bool inside_is_here(void)
{
    return find_proxy_port() >= 0;
}

static bool connect_to_proxy(int fd)
{
    const struct sockaddr_in address = {.sin_family = AF_INET,
                                        .sin_port = htons((uint16_t)find_proxy_port()),
                                        .sin_addr = {htonl(INADDR_LOOPBACK)}};
    if (setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, CLOCK_AFTER(INSIDE_RESPONDER_MS),
                   sizeof(struct timeval)) < 0)
        return false;
    return connect(fd, (const struct sockaddr *)&address, sizeof address) == 0;
}

/* PARSE_INCOMPLETE means that the run is busy. */
static enum parse_result open_service(int fd, enum inside_service service)
{
    AUTO_FREE char *request = memory_format("CONNECT " INSIDE_HOST ":%d HTTP/1.1\r\n\r\n", service);
    if (!inside_send(fd, reader_of(request)))
        return PARSE_INCOMPLETE;
    char greeting[sizeof INSIDE_GREETING] = {0};
    if (recv(fd, greeting, sizeof greeting - 1, MSG_WAITALL) <= 0)
        return PARSE_INCOMPLETE;
    return strcmp(greeting, INSIDE_GREETING) == 0 ? PARSE_DONE : PARSE_INVALID;
}

static bool exchange(int fd, struct reader argument, struct buffer *reply, struct error *error)
{
    if (!inside_send(fd, argument))
        return error_set(error, "cannot ask the run: %m");
    const size_t before = reply->length;
    if (!buffer_read_file(reply, fd, MAX_REPLY))
        return error_set(error, "cannot read the run's answer: %m");
    if (reply->length == before || buffer_bytes(reply).data[reply->length - 1] != '\0')
        return error_set(error, "the run did not finish its answer");
    reply->length--;
    return true;
}

bool inside_ask(enum inside_service service, const char *argument, struct buffer *reply,
                struct error *error)
{
    const struct reader bytes = {argument, strlen(argument) + 1};
    if (inside_parse_argument(service, bytes) != PARSE_DONE)
        return error_set(error, "the run cannot be asked about '%.200s'", argument);
    if (find_proxy_port() <= 0)
        return error_set(error, "only a run with a network namespace answers queries from inside");
    for (const int64_t deadline_ms = clock_ms() + BUSY_WAIT_MS; clock_ms() < deadline_ms;) {
        AUTO_CLOSE const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (!connect_to_proxy(fd))
            return error_set(error, "cannot reach the run's proxy: %m");
        const enum parse_result result = open_service(fd, service);
        if (result == PARSE_DONE)
            return exchange(fd, bytes, reply, error);
        if (result == PARSE_INVALID)
            return error_set(error, "the run's proxy does not take this query");
        usleep(1000 * RETRY_MS);
    }
    return error_set(error, "the run is too busy to answer; try again");
}

json_t *inside_ask_json(enum inside_service service, const char *argument, struct error *error)
{
    AUTO_BUFFER struct buffer reply = {0};
    if (!inside_ask(service, argument, &reply, error))
        return NULL;
    json_t *answer = json_loadb(buffer_bytes(&reply).data, reply.length, 0, NULL);
    if (!answer)
        error_format(error, "the run's answer is not valid JSON");
    return answer;
}
