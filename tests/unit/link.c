#include "launcher/terminal/link.h"

#include "tests/unit/support.h"

TEST(link, the_host_and_the_callback_port_are_found)
{
    static const struct {
        const char *url;
        const char *host;
        uint16_t callback_port;
    } CASES[] = {
        {"HTTPS://A.test", "a.test", 0},
        {"https://a.test#@b.test/", "a.test", 0},
        {"https://a.test?x=/@b.test", "a.test", 0},
        {"https://a.test/?a=1&redirect_uri=http%3A%2F%2Flocalhost%3A1455%2Fcb", "a.test", 1455},
        {"https://a.test/?return=http://127.0.0.1:8085", "a.test", 8085},
        {"https://a.test/?redirect_uri=http://%5B::1%5D:8085/", "a.test", 8085},
        {"https://a.test/?redirect_uri=http://localhost.b.test:8085/", "a.test", 0},
        {"https://a.test/?redirect_uri=http://localhost:8085@b.test/", "a.test", 0},
        {"https://a.test/?redirect_uri=http://localhost:65536/", "a.test", 0},
        {"https://a.test/#?redirect_uri=http://localhost:8085/", "a.test", 0},
        {"http://localhost:5173/", "localhost", 5173},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct link link;
        cr_assert(link_parse(reader_of(CASES[i].url), &link, NULL), "%s", CASES[i].url);
        cr_expect_str_eq(link.destination.host.text, CASES[i].host, "%s", CASES[i].url);
        cr_expect_eq(link.callback_port, CASES[i].callback_port, "%s", CASES[i].url);
    }
}

TEST(link, what_a_browser_or_a_terminal_could_read_otherwise_is_refused)
{
    static const char *const URLS[] = {
        "",
        "file:///etc/passwd",
        "javascript:1",
        "--flag",
        " http://a.test/",
        "http:a.test",
        "http:///a.test",
        "http://a.test@b.test/",
        "http://a.test:1@b.test/",
        "http://a.test\\.b.test/",
        "http://%61.test/",
        "http://0x7f.1/",
        "http://2130706433/",
        "http://a.test/\033[2J",
        "http://a.test/a b",
        "http://a.test/\xe2\x80\xae",
    };
    for (size_t i = 0; i < COUNT_OF(URLS); i++)
        cr_expect_not(link_parse(reader_of(URLS[i]), &(struct link){0}, NULL), "%s", URLS[i]);
}
