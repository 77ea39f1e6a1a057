/* The first line is a field's name, and the rest its value, a target and an OAuth body. */
#include "proxy/inspect/foreign_key.h"
#include "proxy/wire/oauth.h"
#include "tests/fuzz/fuzz.h"

#define FOREIGN "0123456789abcdefghij0123456789"

FUZZ(input)
{
    static struct host_set *hosts;
    if (!hosts) {
        hosts = host_set_new();
        REQUIRE(host_set_add(hosts, reader_of("a.test"), NULL));
    }
    struct secret secret = {.placeholder = (char[]){"KEY"},
                            .prefix = "ghp_",
                            .value = (char[]){"real"},
                            .hosts = hosts};
    const struct secrets secrets = {.items = &secret, .count = 1};
    const struct destination destination = {.host.text = "a.test", .port = 443};
    struct foreign_key_check check = {&secrets, &destination, true, 0};
    foreign_key_in_field(&check, reader_item(&input, '\n'), input);
    foreign_key_in_target(&check, input);

    /* No text before a foreign key hides it. */
    AUTO_BUFFER struct buffer text = {0};
    buffer_add(&text, input.data, input.length);
    buffer_format(&text, "?&key=" FOREIGN);
    REQUIRE(foreign_key_in_target(&check, buffer_bytes(&text)));
    REQUIRE(foreign_key_in_field(&check, reader_of("Authorization"), buffer_bytes(&text)));

    AUTO_FREE char *token = oauth_read_refresh(input);
    REQUIRE(!token || strlen(token) < input.length);
    AUTO_STRINGS struct strings tokens = {0};
    const bool is_complete = oauth_read_tokens(input, &tokens);
    REQUIRE(is_complete || tokens.count == 0);
}
