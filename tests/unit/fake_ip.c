#include "proxy/dns/fake_ip.h"
#include "tests/unit/support.h"

#define AUTO_FAKE_IPS __attribute__((cleanup(fake_ip_free_all)))

static struct fake_ips fake_ips_in(const char *base, unsigned prefix)
{
    return (struct fake_ips){.range = {.base = address_of(base), .prefix = prefix}};
}

static bool assign(struct fake_ips *fake_ips, unsigned number, struct address *out)
{
    AUTO_FREE char *text = memory_format("h%u.test", number);
    const struct host name = host_of(text);
    return fake_ip_assign(fake_ips, &name, out);
}

TEST(fake_ip, each_name_keeps_an_address_of_its_own)
{
    AUTO_FAKE_IPS struct fake_ips fake_ips = fake_ips_in("198.18.0.0", 15);
    struct address first[1000];
    for (unsigned i = 0; i < COUNT_OF(first); i++)
        cr_assert(assign(&fake_ips, i, &first[i]) &&
                      address_range_contains(&fake_ips.range, &first[i]),
                  "name %u", i);
    for (unsigned i = 0; i < COUNT_OF(first); i++) {
        AUTO_FREE char *name = memory_format("h%u.test", i);
        struct address again;
        struct host host = host_from_address(&first[i]);
        cr_assert(assign(&fake_ips, i, &again) && address_equal(&again, &first[i]), "%s", name);
        cr_assert(fake_ip_to_name(&fake_ips, &host) && !host.is_address, "%s", name);
        expect_text(host.text, name, "restored");
    }
}

TEST(fake_ip, refuses_an_unassigned_one_and_leaves_other_hosts_alone)
{
    static const char *const CASES[][2] = {
        {"198.18.0.1", "h0.test"},      {"::ffff:198.18.0.1", "h0.test"},
        {"198.18.0.0", "refused"},      {"198.18.0.2", "refused"},
        {"198.19.255.255", "refused"},  {"192.0.2.1", "192.0.2.1"},
        {"2001:db8::1", "2001:db8::1"}, {"a.test", "a.test"},
    };
    AUTO_FAKE_IPS struct fake_ips fake_ips = fake_ips_in("198.18.0.0", 15);
    cr_assert(assign(&fake_ips, 0, &(struct address){0}));
    for (EACH(row, CASES)) {
        struct host host = host_of((*row)[0]);
        expect_text(fake_ip_to_name(&fake_ips, &host) ? host.text : "refused", (*row)[1],
                    (*row)[0]);
    }
}

TEST(fake_ip, a_full_table_reuses_nothing)
{
    AUTO_FAKE_IPS struct fake_ips fake_ips = fake_ips_in("192.0.2.4", 30);
    struct address first, other;
    cr_assert(assign(&fake_ips, 0, &first) && assign(&fake_ips, 1, &other));
    cr_expect(!assign(&fake_ips, 2, &other));
    cr_expect(assign(&fake_ips, 0, &other) && address_equal(&first, &other));
}
