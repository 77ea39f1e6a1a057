#include "proxy/conn/dns_server.h"

#include "common/clock.h"
#include "common/memory.h"
#include "proxy/gate/dns_answer.h"

#include <event2/event_struct.h>

/* MAX_QUERY fits a question and the usual extensions. The rest of a datagram is not needed. */
enum { MAX_QUERY = 1024, LENGTH_SIZE = 2 };

struct datagram {
    struct dns_server *server;
    LIST_ENTRY(datagram) link;
    struct event wake;
    struct waiter waiter;
    int fd;
    struct dns_query query;

    /* Reusing the query's packet information sends the reply from the address that was queried. */
    struct msghdr header;
    union socket_address peer;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct in6_pktinfo))];
};

struct dns_stream {
    struct dns_server *server;
    LIST_ENTRY(dns_stream) link;
    struct event event;
    struct event wake;
    struct waiter waiter;
    size_t length;
    char bytes[LENGTH_SIZE + MAX_QUERY];
};

static void free_datagram(struct datagram *datagram)
{
    wait_queue_leave(&datagram->waiter);
    event_del(&datagram->wake);
    LIST_REMOVE(datagram, link);
    datagram->server->datagram_count--;
    free(datagram);
}

static void reply_to_datagram(struct datagram *datagram, const struct dns_answer *answer)
{
    char reply[DNS_MAX_REPLY];
    struct iovec part = {reply, dns_write_reply(&datagram->query, answer, reply)};
    if (part.iov_len > DNS_MAX_DATAGRAM)
        part.iov_len =
            dns_write_reply(&datagram->query, &(struct dns_answer){.truncated = true}, reply);
    struct msghdr header = datagram->header;
    header.msg_iov = &part;
    sendmsg(datagram->fd, &header, 0);
    free_datagram(datagram);
}

static void answer_datagram(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct datagram *datagram = context;
    struct dns_server *server = datagram->server;
    struct dns_answer answer;
    if (!dns_answer_query(server->gate, &datagram->query, &datagram->waiter, &answer)) {
        if (server->datagram_count <= DNS_SERVER_MAX_WAITING)
            return;
        answer = dns_answer_refuse(server->gate, &datagram->query, REASON_LIMIT);
    }
    reply_to_datagram(datagram, &answer);
}

bool dns_server_receive(struct dns_server *server, int fd)
{
    struct datagram *datagram = memory_zeroed(sizeof *datagram);
    datagram->server = server;
    datagram->fd = fd;
    datagram->waiter.wake = &datagram->wake;
    evtimer_assign(&datagram->wake, server->gate->base, answer_datagram, datagram);
    LIST_INSERT_HEAD(&server->datagrams, datagram, link);
    server->datagram_count++;

    char packet[MAX_QUERY];
    struct iovec part = {packet, sizeof packet};
    struct msghdr header = {
        .msg_name = &datagram->peer,
        .msg_namelen = sizeof datagram->peer,
        .msg_iov = &part,
        .msg_iovlen = 1,
        .msg_control = datagram->control,
        .msg_controllen = sizeof datagram->control,
    };
    const ssize_t length = recvmsg(fd, &header, 0);
    datagram->header = header;
    datagram->header.msg_iov = NULL;
    const enum parse_result result =
        dns_parse_query((struct reader){packet, length > 0 ? (size_t)length : 0}, &datagram->query);
    if (result == PARSE_DONE)
        answer_datagram(-1, 0, datagram);
    else if (result == PARSE_INVALID)
        reply_to_datagram(datagram, &(struct dns_answer){.code = DNS_FORMAT_ERROR});
    else
        free_datagram(datagram);
    return length >= 0;
}

static void free_stream(struct dns_stream *stream)
{
    wait_queue_leave(&stream->waiter);
    event_del(&stream->wake);
    event_del(&stream->event);
    close(event_get_fd(&stream->event));
    LIST_REMOVE(stream, link);
    stream->server->stream_count--;
    free(stream);
}

/* A client that leaves its replies unread until the socket is full is dropped. */
static bool reply_on_stream(const struct dns_stream *stream, const struct dns_query *query,
                            const struct dns_answer *answer)
{
    char reply[LENGTH_SIZE + DNS_MAX_REPLY];
    const size_t length = dns_write_reply(query, answer, reply + LENGTH_SIZE);
    memcpy(reply, &(uint16_t){htons((uint16_t)length)}, LENGTH_SIZE);
    return send(event_get_fd(&stream->event), reply, LENGTH_SIZE + length, MSG_NOSIGNAL) ==
           (ssize_t)(LENGTH_SIZE + length);
}

/* Answers the queries that have arrived, in order. Nothing more is read while one has to wait. */
static void answer_stream(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct dns_stream *stream = context;
    struct reader packet;
    for (struct reader rest = {stream->bytes, stream->length};
         reader_prefixed(&rest, LENGTH_SIZE, &packet); rest.data = stream->bytes) {
        struct dns_query query;
        struct dns_answer answer = {.code = DNS_FORMAT_ERROR};
        const enum parse_result result = dns_parse_query(packet, &query);
        if (result == PARSE_INCOMPLETE) {
            free_stream(stream);
            return;
        }
        if (result == PARSE_DONE) {
            if (!dns_answer_query(stream->server->gate, &query, &stream->waiter, &answer))
                return;
        }
        if (!reply_on_stream(stream, &query, &answer)) {
            free_stream(stream);
            return;
        }
        memmove(stream->bytes, rest.data, rest.length);
        stream->length = rest.length;
    }
    event_add(&stream->event, CLOCK_AFTER(DNS_SERVER_IDLE_MS));
}

/* A query too long for the buffer leads to a read of zero bytes, which ends the stream. */
static void read_stream(evutil_socket_t fd, short what, void *context)
{
    struct dns_stream *stream = context;
    const ssize_t count =
        recv(fd, stream->bytes + stream->length, sizeof stream->bytes - stream->length, 0);
    if (count <= 0) {
        free_stream(stream);
        return;
    }
    stream->length += (size_t)count;
    answer_stream(fd, what, stream);
}

void dns_server_start_stream(struct dns_server *server, int fd)
{
    if (server->stream_count == DNS_SERVER_MAX_STREAMS) {
        dns_answer_refuse(server->gate, &(struct dns_query){0}, REASON_LIMIT);
        close(fd);
        return;
    }
    struct dns_stream *stream = memory_zeroed(sizeof *stream);
    stream->server = server;
    stream->waiter.wake = &stream->wake;
    evtimer_assign(&stream->wake, server->gate->base, answer_stream, stream);
    event_assign(&stream->event, server->gate->base, fd, EV_READ, read_stream, stream);
    event_add(&stream->event, CLOCK_AFTER(DNS_SERVER_IDLE_MS));
    LIST_INSERT_HEAD(&server->streams, stream, link);
    server->stream_count++;
}

void dns_server_free(struct dns_server *server)
{
    for (struct datagram *next = LIST_FIRST(&server->datagrams); next;) {
        struct datagram *datagram = next;
        next = LIST_NEXT(datagram, link);
        free_datagram(datagram);
    }
    for (struct dns_stream *next = LIST_FIRST(&server->streams); next;) {
        struct dns_stream *stream = next;
        next = LIST_NEXT(stream, link);
        free_stream(stream);
    }
}
