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
    const struct message sent = {.type = MESSAGE_DENIAL_COUNT,
                                 .id = 1,
                                 .count = 5000000000,
                                 .value = 3,
                                 .port = 443,
                                 .text = "a.test"};
    struct message got;
    int fd = 0;
    cr_expect(message_receive(ends[1], &got, NULL) == MESSAGE_NONE);
    cr_expect(!message_await(ends[1], 0, &got, NULL));
    cr_assert(message_send(ends[0], &sent, -1) && message_send_value(ends[0], MESSAGE_SIGNAL, 15));
    close(ends[0]);
    cr_assert(message_receive(ends[1], &got, &fd) == MESSAGE_RECEIVED && fd == -1);
    cr_expect(got.type == sent.type && got.id == 1 && got.count == sent.count && got.value == 3 &&
              got.port == 443);
    expect_text(got.text, sent.text, "the text");
    cr_expect(message_await(ends[1], -1, &got, NULL) && got.type == MESSAGE_SIGNAL &&
              got.value == 15);
    cr_expect(message_receive(ends[1], &got, NULL) == MESSAGE_CLOSED);
    cr_expect(!message_send_value(ends[1], MESSAGE_FINISH, 0), "and no SIGPIPE");
}

TEST(message, carries_a_descriptor_only_to_a_receiver_that_wants_one)
{
    const struct message sent = {.type = MESSAGE_SOCKET};
    struct message got;
    int pipe_ends[2], fd;
    char bytes[2];
    cr_assert(pipe2(pipe_ends, O_NONBLOCK) == 0);
    cr_assert(message_send(ends[0], &sent, pipe_ends[1]) &&
              message_send(ends[0], &sent, pipe_ends[1]));
    close(pipe_ends[1]);
    cr_assert(message_receive(ends[1], &got, &fd) == MESSAGE_RECEIVED);
    cr_expect(fcntl(fd, F_GETFD) == FD_CLOEXEC);
    cr_expect(write(fd, "x", 1) == 1 && read(pipe_ends[0], bytes, sizeof bytes) == 1);
    close(fd);
    cr_expect(message_receive(ends[1], &got, NULL) == MESSAGE_CLOSED);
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
        {"unknown type", sizeof(struct message), (enum message_type)UINT32_MAX, MESSAGE_CLOSED},
    };
    for (EACH(row, CASES)) {
        const struct message packet[2] = {{.type = row->type}};
        struct message got;
        cr_assert(write(ends[0], packet, row->size) == (ssize_t)row->size, "%s", row->label);
        cr_expect(message_receive(ends[1], &got, NULL) == row->result, "%s", row->label);
    }
}

TEST(message, received_text_is_always_terminated)
{
    struct message message = {.type = MESSAGE_DENIAL_COUNT};
    memset(message.text, 'x', sizeof message.text);
    cr_assert(message_send(ends[0], &message, -1));
    cr_expect(message_receive(ends[1], &message, NULL) == MESSAGE_CLOSED ||
              memchr(message.text, '\0', sizeof message.text));
}

TEST(message, a_full_channel_fails_rather_than_waits)
{
    uint32_t sent = 0, received = 0;
    while (message_send_value(ends[0], MESSAGE_SIGNAL, sent))
        sent++;
    for (struct message got; message_receive(ends[1], &got, NULL) == MESSAGE_RECEIVED; received++)
        cr_assert(got.value == received);
    cr_expect(sent > 0 && received == sent);
    cr_expect(message_send_value(ends[0], MESSAGE_SIGNAL, 0));
}
