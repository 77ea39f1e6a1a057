/* Chunked bodies. Where a body ends must not depend on how its bytes are split up. */
#include "proxy/wire/body.h"
#include "tests/fuzz/fuzz.h"

struct outcome {
    enum parse_result result;
    uint64_t end;
};

static struct outcome walk(struct reader input, size_t step)
{
    struct body body = body_chunked();
    uint64_t done = 0;
    for (size_t arrived = 0; body.state != BODY_ENDED;) {
        uint64_t span;
        const enum parse_result result =
            done > arrived
                ? PARSE_INCOMPLETE
                : body_next(&body, (struct reader){input.data + done, arrived - done}, &span);
        if (result == PARSE_DONE) {
            REQUIRE(span >= 2 && span <= BODY_MAX_LENGTH + BODY_MAX_LINE);
            done += span;
        } else if (result == PARSE_INVALID || arrived == input.length) {
            return (struct outcome){result, done};
        } else {
            arrived += step < input.length - arrived ? step : input.length - arrived;
        }
    }
    return (struct outcome){PARSE_DONE, done};
}

static struct outcome take(struct reader input)
{
    struct body body = body_chunked();
    struct reader rest = input;
    struct reader content;
    uint64_t left = 0;
    enum parse_result result = PARSE_DONE;
    while (result == PARSE_DONE && body.state != BODY_ENDED)
        result = body_take(&body, &left, &rest, &content);
    return (struct outcome){result, input.length - rest.length + left};
}

FUZZ(input)
{
    const struct outcome whole = walk(input, SIZE_MAX);
    const struct outcome dribbled = walk(input, 1 + input.length / 64);
    REQUIRE(whole.result == dribbled.result && whole.end == dribbled.end);
    const struct outcome taken = take(input);
    REQUIRE(whole.result == taken.result && whole.end == taken.end);
}
