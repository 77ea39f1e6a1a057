#include "proxy/io/relay.h"
#include "tests/unit/support.h"

#include <sys/socket.h>

TEST(relay, the_end_of_a_stream_follows_all_its_bytes)
{
    static const size_t SIZES[] = {0, 1, 4096, 1 << 20};
    for (EACH(size, SIZES)) {
        int ends[2];
        cr_assert_eq(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
        AUTO_CLOSE const int ours = ends[0];
        AUTO_CLOSE const int peer = ends[1];
        struct io_socket from = {.fd = -1, .ended = true};
        struct io_socket to = {.fd = ours};
        struct relay relay = {.from = &from, .to = &to};
        add_repeated(&relay.out, 'x', *size);

        size_t received = 0;
        for (ssize_t count = 1; count > 0; received += (size_t)count) {
            char bytes[10000];
            io_socket_mark_ready(&to, EV_WRITE);
            relay_finish(&relay);
            relay_move(&relay);
            cr_assert_eq(relay.finished, relay_is_flushed(&relay));
            count = recv(peer, bytes, sizeof bytes, 0);
            cr_assert_geq(count, 0, "the stream stalled after %zu bytes", received);
        }
        cr_expect_eq(received, *size);
    }
}
