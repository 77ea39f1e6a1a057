/* Fuzzes paths and fields. No allowed path leaves its folder, and no other host gets a secret. */
#include "proxy/gate/request.h"
#include "allowlist/file.h"
#include "allowlist/request_pattern.h"
#include "launcher/config/secret_spec.h"
#include "tests/fuzz/fuzz.h"

/* Acts like the most careless server: decodes repeatedly, and reads a backslash as a slash. */
static void decode_carelessly(char *path)
{
    for (char *at = path; *at;) {
        if (*at == '%' && strspn(at + 1, "0123456789abcdefABCDEF") >= 2) {
            *at = (char)strtoul((char[]){at[1], at[2], 0}, NULL, 16);
            memmove(at + 1, at + 3, strlen(at + 3) + 1);
            at = at - path > 2 ? at - 2 : path;
        } else {
            *at = *at == '\\' ? '/' : *at;
            at++;
        }
    }
}

static void try_path(struct reader written, struct reader path)
{
    if (!request_pattern_can_check(path))
        return;
    AUTO_FREE char *pattern = request_pattern_parse_path(written, NULL);
    if (pattern && request_pattern_matches_path(pattern, path, REQUEST_PATTERN_TO_ALLOW))
        REQUIRE(request_pattern_matches_path(pattern, path, REQUEST_PATTERN_TO_DENY));
    AUTO_FREE char *decoded = memory_format("%.*s/", (int)path.length, path.data);
    decode_carelessly(decoded);
    REQUIRE(!strstr(decoded, "/../") && !strstr(decoded, "/./"));
    const bool inside = strncmp(decoded, "/a/", 3) == 0;
    REQUIRE(inside || !request_pattern_matches_path("/a/*", path, REQUEST_PATTERN_TO_ALLOW));
    REQUIRE(!inside || request_pattern_matches_path("/a/*", path, REQUEST_PATTERN_TO_DENY));
}

static void try_field(struct reader name, struct reader value)
{
    static struct host_set *hosts;
    if (!hosts) {
        hosts = host_set_new();
        REQUIRE(secret_spec_parse("KEY@a.test", hosts, NULL));
    }
    struct secret secret = {.placeholder = (char[]){"KEY"},
                            .prefix = "ghp_",
                            .value = (char[]){"real"},
                            .hosts = hosts};
    const struct secrets secrets = {.items = &secret, .count = 1};
    AUTO_BUFFER struct buffer out = {0};
    unsigned swaps = 0;
    REQUIRE(!secrets_swap(&secrets, &(struct destination){.host.text = "b.test", .port = 443}, name,
                          value, &swaps, &out) &&
            out.length == 0);
    const bool swapped =
        secrets_swap(&secrets, &(struct destination){.host.text = "a.test", .port = 443}, name,
                     value, &swaps, &out);
    REQUIRE(swapped == (out.length > 0) && swaps <= SECRETS_MAX_SWAPS);
    REQUIRE(!fuzz_is_harmless(value) || fuzz_is_harmless(buffer_bytes(&out)));
    request_note_field(&(struct request){0}, name, value);
}

FUZZ(input)
{
    const struct reader first = reader_item(&input, '\n');
    AUTO_FREE char *text = memory_format("%.*s", (int)first.length, first.data);
    secret_spec_parse(text, NULL, NULL);
    try_path(first, input);
    try_field(first, input);
}
