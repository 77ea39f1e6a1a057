#include "launcher/inside/protocol.h"

#include "common/clock.h"
#include "common/text.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/socket.h>

/* A path with `.`, `..` or an empty part would not compare with the paths of the mount plan. */
static bool is_normal_path(struct reader path)
{
    if (path.length >= PATH_MAX || !reader_skip(&path, "/"))
        return false;
    if (path.length > 0 && path.data[path.length - 1] == '/')
        return false;
    while (path.length > 0) {
        const struct reader part = reader_item(&path, '/');
        if (part.length == 0 || reader_is(part, ".") || reader_is(part, ".."))
            return false;
    }
    return true;
}

static bool is_visible_ascii(struct reader text)
{
    for (uint8_t byte; reader_u8(&text, &byte);) {
        if (byte <= ' ' || byte > '~')
            return false;
    }
    return true;
}

static bool is_valid(enum inside_service service, struct reader argument)
{
    uint64_t count;
    switch (service) {
    case INSIDE_RULES:
        return is_visible_ascii(argument);
    case INSIDE_LOG:
        return text_to_number(argument.data, argument.length, INT64_MAX, &count);
    case INSIDE_PATH:
        return is_normal_path(argument);
    case INSIDE_VARIABLE:
        return argument.length > 0 && !reader_contains(argument, '=');
    case INSIDE_LINK:
        return argument.length > 0 && is_visible_ascii(argument);
    default:
        return argument.length == 0;
    }
}

enum parse_result inside_parse_argument(enum inside_service service, struct reader bytes)
{
    struct reader argument;
    if (!reader_until(&bytes, '\0', &argument))
        return bytes.length < INSIDE_ARGUMENT_SIZE ? PARSE_INCOMPLETE : PARSE_INVALID;
    if (bytes.length > 0 || argument.length >= INSIDE_ARGUMENT_SIZE)
        return PARSE_INVALID;
    return is_valid(service, argument) ? PARSE_DONE : PARSE_INVALID;
}

bool inside_receive_argument(int fd, enum inside_service service, char out[INSIDE_ARGUMENT_SIZE])
{
    const int64_t deadline_ms = clock_ms() + INSIDE_ARGUMENT_MS;
    for (size_t length = 0;;) {
        const int64_t left_ms = deadline_ms - clock_ms();
        if (left_ms <= 0)
            return false;
        if (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, (int)left_ms) <= 0)
            return false;
        const ssize_t count = recv(fd, out + length, INSIDE_ARGUMENT_SIZE - length, 0);
        if (count <= 0)
            return false;
        length += (size_t)count;
        const enum parse_result result =
            inside_parse_argument(service, (struct reader){out, length});
        if (result != PARSE_INCOMPLETE)
            return result == PARSE_DONE;
    }
}

bool inside_send(int fd, struct reader bytes)
{
    while (bytes.length > 0) {
        const ssize_t count = send(fd, bytes.data, bytes.length, MSG_NOSIGNAL);
        if (count >= 0)
            reader_take(&bytes, (size_t)count, NULL);
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else
            return false;
    }
    return true;
}
