#include "allowlist/host_set.h"
#include "tests/unit/support.h"

TEST(host_set, a_host_with_no_port_matches_every_port)
{
    static const char *const ENTRIES[] = {"a.test", ".b.test", "c.test:8443", "192.0.2.1",
                                          "localhost"};
    static const struct {
        const char *destination;
        bool contained;
    } CASES[] = {
        {"a.test:443", true},    {"a.test:9443", true},  {"a.test:1", true},
        {"x.a.test:443", false}, {"x.b.test:7", true},   {"b.test:65535", true},
        {"c.test:8443", true},   {"c.test:443", false},  {"192.0.2.1:22", true},
        {"192.0.2.2:22", false}, {"localhost:80", true}, {"d.test:443", false},
    };
    struct host_set *set = host_set_new();
    for (EACH(entry, ENTRIES))
        cr_assert(host_set_add(set, reader_of(*entry), NULL), "%s", *entry);
    cr_expect(!host_set_add(set, reader_of("no/good"), NULL));
    for (EACH(row, CASES)) {
        const struct destination destination = destination_of(row->destination);
        cr_expect_eq(host_set_contains(set, &destination), row->contained, "%s", row->destination);
    }
    cr_expect(host_set_contains(set, &(struct destination){host_of("c.test"), 0}));
    host_set_free(set);
}
