#include "proxy/gate/upstream.h"

#include "tests/unit/support.h"

TEST(upstream, reads_a_proxys_url)
{
    static const char *const CASES[][2] = {
        {"proxy.test:3128", "1 proxy.test:3128 :"},
        {"HTTP://Proxy.test/", "1 proxy.test:80 :"},
        {"http://a%40b:p:@%2f%@[2001:db8::1]:8", "1 [2001:db8::1]:8 a@b:p:@/%"},
        {"socks5h://me@192.0.2.1", "2 192.0.2.1:1080 me:"},
        {"https://proxy.test", NULL},
        {"http://me:%00@proxy.test", NULL},
        {"http://proxy.test:0", NULL},
    };
    for (EACH(row, CASES)) {
        struct upstream_route route;
        const bool parsed = upstream_parse((*row)[0], NULL, &route, NULL);
        char target[DESTINATION_TEXT_SIZE];
        host_format_destination(&route.proxy, target);
        AUTO_FREE char *got =
            memory_format("%d %s %s:%s", route.kind, target, route.user, route.password);
        expect_text(parsed ? got : "refused", (*row)[1] ? (*row)[1] : "refused", (*row)[0]);
        upstream_free(&route);
    }
}

TEST(upstream, no_proxy_names_what_goes_direct)
{
    static const struct {
        const char *no_proxy, *target;
        bool upstream;
    } CASES[] = {
        {"", "a.test:443", true},
        {"*", "a.test:443", false},
        {"*", "192.0.2.1:443", false},
        {"a.test", "x.a.test:22", false},
        {"a.test", "xa.test:443", true},
        {"localhost, .A.test", "a.test:443", false},
        {"<local> *.a.test", "x.a.test:443", false},
        {"a.test:8080", "a.test:443", true},
        {"a.test:8080", "a.test:8080", false},
        {"192.0.2.0/24,::1", "192.0.2.9:80", false},
        {"192.0.2.1,", "192.0.2.9:80", true},
    };
    for (EACH(row, CASES)) {
        struct upstream_route route;
        cr_assert(upstream_parse("proxy.test", row->no_proxy, &route, NULL));
        const struct destination destination = destination_of(row->target);
        cr_expect(upstream_is_used(&route, &destination) == row->upstream, "%s: %s", row->no_proxy,
                  row->target);
        upstream_free(&route);
    }
}
