/* Messages between our processes. The supervisor must survive a compromised proxy. */
#include "common/message.h"
#include "allowlist/serialize.h"
#include "launcher/supervisor/summary.h"
#include "tests/fuzz/fuzz.h"

#include <sys/socket.h>

FUZZ(input)
{
    policy_free(serialize_parse_policy(input));
    int ends[2];
    message_channel(ends);
    struct summary summary = {0};
    /* Each packet is a length and the start of a message, so that short inputs get far. */
    for (struct reader start; reader_prefixed(&input, 2, &start);) {
        char packet[2 * sizeof(struct message)] = {0};
        const size_t length = start.length < sizeof packet ? start.length : sizeof packet;
        memcpy(packet, start.data, length);
        send(ends[0], packet, length > sizeof(struct message) ? length : sizeof(struct message), 0);
        struct message message;
        if (message_receive(ends[1], ROUTE_PROXY_TO_SUPERVISOR, &message, NULL) != MESSAGE_RECEIVED)
            break;
        REQUIRE(message.type >= MESSAGE_CA_CERTIFICATE && message.type < MESSAGE_TYPE_COUNT);
        REQUIRE(message.type != MESSAGE_QUESTION ||
                strlen(message.as.question.destination.host) < MESSAGE_HOST_SIZE);
        summary_add(&summary, &message);
    }
    struct capture capture;
    fuzz_capture(&capture, &stderr);
    summary_print_refusals(&summary, "log");
    summary_print_learnt(&summary);
    fuzz_release(&capture);
    summary_free(&summary);
    close(ends[0]);
    close(ends[1]);
}
