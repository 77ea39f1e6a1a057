#include "common/message.h"
#include "tests/unit/support.h"

#include <fcntl.h>

static int ends[2];

static void open_channel(void)
{
    message_channel(ends);
}

TestSuite(message, .init = open_channel);

TEST(message, arrives_whole_and_in_order_before_the_end)
{
    const enum message_route route = ROUTE_PROXY_TO_SUPERVISOR;
    const struct message_denials denials = {message_destination("a.test", 443), REASON_NOT_LISTED,
                                            ADDRESS_CLASS_PRIVATE, 5000000000, 1};
    struct message got;
    int fd = 0;
    cr_expect(message_receive(ends[1], route, &got, NULL) == MESSAGE_NONE);
    cr_expect(!message_await(ends[1], route, 0, &got, NULL));
    cr_assert(
        message_send(ends[0], &(struct message){MESSAGE_DENIAL_COUNT, .as.denials = denials}, -1));
    cr_assert(
        message_send(ends[0], &(struct message){MESSAGE_LOG_FAILED, .as.log_failed = {15}}, -1));
    close(ends[0]);
    cr_assert(message_receive(ends[1], route, &got, &fd) == MESSAGE_RECEIVED && fd == -1);
    cr_expect(got.type == MESSAGE_DENIAL_COUNT &&
              memcmp(&got.as.denials, &denials, sizeof denials) == 0);
    cr_expect(message_await(ends[1], route, -1, &got, NULL) && got.type == MESSAGE_LOG_FAILED &&
              got.as.log_failed.error == 15);
    cr_expect(message_receive(ends[1], route, &got, NULL) == MESSAGE_CLOSED);
    cr_expect(!message_send(ends[1], &(struct message){.type = MESSAGE_FINISH}, -1),
              "and no SIGPIPE");
}

TEST(message, carries_a_descriptor_only_to_a_receiver_that_wants_one)
{
    const struct message sent = {MESSAGE_LISTENER, .as.listener = {SOCKET_HTTP}};
    struct message got;
    int pipe_ends[2], fd;
    char bytes[2];
    cr_assert(pipe2(pipe_ends, O_NONBLOCK) == 0);
    cr_assert(message_send(ends[0], &sent, pipe_ends[1]) &&
              message_send(ends[0], &sent, pipe_ends[1]));
    close(pipe_ends[1]);
    cr_assert(message_receive(ends[1], ROUTE_SANDBOX_TO_PROXY, &got, &fd) == MESSAGE_RECEIVED);
    cr_expect(fcntl(fd, F_GETFD) == FD_CLOEXEC);
    cr_expect(write(fd, "x", 1) == 1 && read(pipe_ends[0], bytes, sizeof bytes) == 1);
    close(fd);
    cr_expect(message_receive(ends[1], ROUTE_SANDBOX_TO_PROXY, &got, NULL) == MESSAGE_CLOSED);
    cr_expect(read(pipe_ends[0], bytes, sizeof bytes) == 0, "the refused descriptor is still open");
}

TEST(message, a_malformed_packet_ends_the_channel)
{
    static const struct {
        const char *label;
        size_t size;
        enum message_type type;
        enum message_result result;
    } CASES[] = {
        {"sound", sizeof(struct message), MESSAGE_PAUSE, MESSAGE_RECEIVED},
        {"short", sizeof(struct message) - 1, MESSAGE_PAUSE, MESSAGE_CLOSED},
        {"long", sizeof(struct message) + 1, MESSAGE_PAUSE, MESSAGE_CLOSED},
        {"another route", sizeof(struct message), MESSAGE_PROXY_READY, MESSAGE_CLOSED},
        {"unknown type", sizeof(struct message), (enum message_type)UINT32_MAX, MESSAGE_CLOSED},
    };
    for (EACH(row, CASES)) {
        const struct message packet[2] = {{.type = row->type}};
        struct message got;
        cr_assert(write(ends[0], packet, row->size) == (ssize_t)row->size, "%s", row->label);
        cr_expect(message_receive(ends[1], ROUTE_SUPERVISOR_TO_PROXY, &got, NULL) == row->result,
                  "%s", row->label);
    }
}

static bool is_accepted(enum message_route route, struct message message)
{
    cr_assert(message_send(ends[0], &message, -1));
    return message_receive(ends[1], route, &message, NULL) == MESSAGE_RECEIVED;
}

TEST(message, a_bad_enum_or_an_unterminated_host_ends_the_channel)
{
    const enum message_route up = ROUTE_PROXY_TO_SUPERVISOR;
    const enum message_route down = ROUTE_SUPERVISOR_TO_PROXY;
    struct message_destination endless = {.port = 1};
    memset(endless.host, 'x', sizeof endless.host);
    cr_expect(is_accepted(up, (struct message){MESSAGE_DENIAL_COUNT, .as.denials = {.count = 1}}));
    cr_expect(!is_accepted(
        up, (struct message){MESSAGE_DENIAL_COUNT, .as.denials = {.destination = endless}}));
    cr_expect(!is_accepted(
        up, (struct message){MESSAGE_DENIAL_COUNT, .as.denials = {.reason = REASON_COUNT}}));
    cr_expect(
        !is_accepted(up, (struct message){MESSAGE_DENIAL_COUNT,
                                          .as.denials = {.address_class = ADDRESS_CLASS_COUNT}}));
    cr_expect(!is_accepted(
        up, (struct message){MESSAGE_QUESTION, .as.question = {.destination = endless}}));
    cr_expect(is_accepted(
        down, (struct message){MESSAGE_ANSWER, .as.answer = {.scope = ANSWER_FOR_RUN}}));
    cr_expect(!is_accepted(
        down, (struct message){MESSAGE_ANSWER, .as.answer = {.scope = ANSWER_FOR_RUN + 1}}));
    cr_expect(!is_accepted(ROUTE_SANDBOX_TO_PROXY,
                           (struct message){MESSAGE_LISTENER, .as.listener = {SOCKET_ROLE_COUNT}}));
}

TEST(message, nothing_but_the_payload_leaves_the_sender)
{
    struct message message;
    memset(&message, 'x', sizeof message);
    message.type = MESSAGE_SIGNAL;
    cr_assert(message_send(ends[0], &message, -1));
    char bytes[sizeof message];
    cr_assert(read(ends[1], bytes, sizeof bytes) == sizeof bytes);
    size_t count = 0;
    for (size_t i = 0; i < sizeof bytes; i++)
        count += bytes[i] == 'x';
    cr_expect_eq(count, sizeof message.as.signal);
}

TEST(message, a_full_channel_fails_rather_than_waits)
{
    uint16_t sent = 0, received = 0;
    while (message_send(ends[0], &(struct message){MESSAGE_HOST_PORT, .as.forward = {sent}}, -1))
        sent++;
    for (struct message got;
         message_receive(ends[1], ROUTE_SUPERVISOR_TO_PROXY, &got, NULL) == MESSAGE_RECEIVED;
         received++)
        cr_assert(got.as.forward.host_port == received);
    cr_expect(sent > 0 && received == sent);
    cr_expect(message_send(ends[0], &(struct message){.type = MESSAGE_PAUSE}, -1));
}
