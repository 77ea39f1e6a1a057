#include "proxy/inspect/foreign_key.h"
#include "common/base64.h"
#include "tests/unit/support.h"

#define TOKEN "0123456789abcdefghijklmnopqrstuvwxyz"

static const struct destination DESTINATION = {.host.text = "a.test", .port = 443};

static void add(struct secrets *secrets, const char *placeholder, const char *value,
                const char *host, bool is_user_name)
{
    const struct secret secret = {.placeholder = memory_string(placeholder),
                                  .value = memory_string(value),
                                  .hosts = host_set_new(),
                                  .is_user_name = is_user_name};
    cr_assert(host_set_add(secret.hosts, reader_of(host), NULL));
    MEMORY_APPEND(secrets->items, secrets->count, secret);
}

static struct secrets make_secrets(void)
{
    struct secrets secrets = {0};
    add(&secrets, "MINE", "real-value", "a.test", false);
    add(&secrets, "NAME", "a-user-with-a-very-long-name", "a.test", true);
    add(&secrets, "FILLER", "x-oauth-basic", "a.test", false);
    add(&secrets, "ELSEWHERE", "other-value", "b.test", false);
    return secrets;
}

static bool is_foreign(const char *name, struct reader value, unsigned earlier_swaps)
{
    struct secrets secrets = make_secrets();
    struct foreign_key_check check = {&secrets, &DESTINATION, true, earlier_swaps};
    const bool result = foreign_key_in_field(&check, reader_of(name), value);
    secrets_free(&secrets);
    return result;
}

Test(foreign_key, fields)
{
    static const struct {
        const char *name, *value;
        bool is_foreign;
    } CASES[] = {
        {"Authorization", "Bearer MINE", false},
        {"Authorization", "token real-value", false},
        {"Authorization", "Basic MINE", false},
        {"Authorization", "", false},
        {"Authorization", "Bearer", false},
        {"Authorization", "word", true},
        {"Authorization", "Bearer MINEx", true},
        {"Authorization", "Bearer ELSEWHERE", true},
        {"Authorization", "Bearer MINE, Bearer x", true},
        {"Authorization", "Bearer x,MINE", true},
        {"Authorization", TOKEN " MINE", true},
        {"Authorization", "Digest username=\"x\", response=\"MINE\"", true},
        {"Authorization", "Basic eDpyZWFsLXZhbHVl", false},
        {"Authorization", "Basic eDpy ZWFsLXZhbHVl", true},
        {"x-api-key", "MINE", false},
        {"X_API_KEY", "x", true},
        {"x-goog-api-key", "x", true},
        {"JOB-TOKEN", "x", true},
        {"X-Anything", "bearer x", true},
        {"X-Anything", "x", false},
        {":authority", "a.test", false},
        {"Idempotency-Key", "x", false},
        {"Sec-WebSocket-Key", "x", false},
        {"Sec-WebSocket-Protocol", "realtime", false},
        {"Sec-WebSocket-Protocol", "realtime, openai-insecure-api-key.x", true},
        {"Cookie", "__cf_bm=x; session=MINE", false},
        {"Cookie", "__cf_bm=x; session=x", true},
        {"Cookie", "__cf_bm=x,session=x", true},
        {"Cookie", "x", true},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        cr_expect_eq(is_foreign(CASES[i].name, reader_of(CASES[i].value), 0), CASES[i].is_foreign,
                     "%s: %s", CASES[i].name, CASES[i].value);
    cr_expect(is_foreign("Authorization", reader_of("Bearer MINE"), SECRETS_MAX_SWAPS));
}

Test(foreign_key, basic)
{
    static const struct {
        const char *pair;
        bool is_foreign;
    } CASES[] = {
        {"alice:MINE", false},    {"NAME:MINE", false},
        {":MINE", false},         {"MINE:", false},
        {"MINE:FILLER", false},   {"alice.with.a.long.name@a.test:MINE", false},
        {"alice:x", true},        {"alice:MINEx", true},
        {"alice:", true},         {"mallory:NAME", true},
        {"mallory:FILLER", true}, {"MINE:" TOKEN, true},
        {TOKEN ":MINE", true},    {TOKEN, true},
        {"x:ELSEWHERE", true},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        AUTO_BUFFER struct buffer value = {0};
        buffer_format(&value, "Basic ");
        base64_append_encoded(&value, reader_of(CASES[i].pair));
        cr_expect_eq(is_foreign("authorization", buffer_bytes(&value), 0), CASES[i].is_foreign,
                     "%s", CASES[i].pair);
    }
}

Test(foreign_key, targets)
{
    static const struct {
        const char *target;
        bool is_foreign;
    } CASES[] = {
        {"/key", false},
        {"/?pageToken=x&q=key", false},
        {"/?key=", false},
        {"/?key=MINE", false},
        {"/?key=MINEx", true},
        {"/?key=MINE&key=x", true},
        {"/?key=MINE;x", true},
        {"/?a=b;private_token=x", true},
        {"/?%6Bey=x", true},
        {"/?access_token[]=x", true},
        {"/?$httpHeaders=x", true},
        {"/a;jsessionid=x", true},
    };
    struct secrets secrets = make_secrets();
    const struct foreign_key_check check = {&secrets, &DESTINATION, true, 0};
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        cr_expect_eq(foreign_key_in_target(&check, reader_of(CASES[i].target)), CASES[i].is_foreign,
                     "%s", CASES[i].target);
    secrets_free(&secrets);
}
