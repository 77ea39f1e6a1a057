#include "allowlist/address_class.h"

#include "common/memory.h"

/* The first range that holds an address decides, so narrow ones come before wide ones. */
static const struct {
    struct address_range range;
    enum guard_class class;
} RANGES[] = {
    {{{ADDRESS_V4, {169, 254, 169, 254}}, 32}, GUARD_METADATA},
    {{{ADDRESS_V4, {100, 100, 100, 200}}, 32}, GUARD_METADATA}, /* Alibaba Cloud */
    {{{ADDRESS_V4, {168, 63, 129, 16}}, 32}, GUARD_METADATA},   /* Azure */
    {{{ADDRESS_V4, {192, 0, 0, 192}}, 32}, GUARD_METADATA},     /* Oracle Cloud */
    {{{ADDRESS_V4, {0}}, 8}, GUARD_LOOPBACK},
    {{{ADDRESS_V4, {127}}, 8}, GUARD_LOOPBACK},
    {{{ADDRESS_V4, {10}}, 8}, GUARD_PRIVATE},
    {{{ADDRESS_V4, {172, 16}}, 12}, GUARD_PRIVATE},
    {{{ADDRESS_V4, {192, 168}}, 16}, GUARD_PRIVATE},
    {{{ADDRESS_V4, {100, 64}}, 10}, GUARD_PRIVATE}, /* CGNAT */
    {{{ADDRESS_V4, {198, 18}}, 15}, GUARD_PRIVATE}, /* benchmarking; used by VPNs and VMs */
    {{{ADDRESS_V4, {169, 254}}, 16}, GUARD_LINK_LOCAL},
    {{{ADDRESS_V4, {224}}, 4}, GUARD_MULTICAST},
    {{{ADDRESS_V4, {192, 0, 0}}, 24}, GUARD_RESERVED},
    {{{ADDRESS_V4, {240}}, 4}, GUARD_RESERVED},
    {{{ADDRESS_V4, {0}}, 0}, GUARD_PUBLIC},

    {{{ADDRESS_V6, {0xfd, 0x00, 0x0e, 0xc2}}, 64}, GUARD_METADATA}, /* AWS */
    {{{ADDRESS_V6, {0xfd, 0x20, 0x00, 0xce}}, 64}, GUARD_METADATA}, /* Google Cloud */
    {{{ADDRESS_V6, {0}}, 127}, GUARD_LOOPBACK},
    {{{ADDRESS_V6, {0xfc}}, 7}, GUARD_PRIVATE},
    {{{ADDRESS_V6, {0xfe, 0xc0}}, 10}, GUARD_PRIVATE}, /* site-local */
    {{{ADDRESS_V6, {0xfe, 0x80}}, 10}, GUARD_LINK_LOCAL},
    {{{ADDRESS_V6, {0xff}}, 8}, GUARD_MULTICAST},
    {{{ADDRESS_V6, {0x20, 0x01}}, 32}, GUARD_RESERVED}, /* Teredo */
    {{{ADDRESS_V6, {0x20}}, 3}, GUARD_PUBLIC},
};

static enum guard_class class_by_range(const struct address *address)
{
    for (size_t i = 0; i < COUNT_OF(RANGES); i++) {
        if (address_range_contains(&RANGES[i].range, address))
            return RANGES[i].class;
    }
    return GUARD_RESERVED;
}

enum guard_class guard_classify(const struct address *address, const struct own_addresses *own)
{
    const struct address unwrapped = address_unwrapped(address);
    const enum guard_class class = class_by_range(&unwrapped);
    if (!own || (class != GUARD_PUBLIC && class != GUARD_PRIVATE))
        return class;
    for (size_t i = 0; i < own->count; i++) {
        if (address_equal(&own->items[i], address) || address_equal(&own->items[i], &unwrapped))
            return GUARD_OWN;
    }
    return class;
}

const char *guard_name(enum guard_class class)
{
    static const char *const NAMES[GUARD_CLASS_COUNT] = {
        [GUARD_PUBLIC] = "public",     [GUARD_PRIVATE] = "private",
        [GUARD_OWN] = "own",           [GUARD_LINK_LOCAL] = "link-local",
        [GUARD_METADATA] = "metadata", [GUARD_MULTICAST] = "multicast",
        [GUARD_RESERVED] = "reserved", [GUARD_LOOPBACK] = "loopback",
    };
    return NAMES[class];
}

const char *guard_describe(enum guard_class class)
{
    static const char *const PHRASES[GUARD_CLASS_COUNT] = {
        [GUARD_PUBLIC] = "a public address",
        [GUARD_PRIVATE] = "a private address",
        [GUARD_OWN] = "one of this machine's own addresses",
        [GUARD_LINK_LOCAL] = "a link-local address",
        [GUARD_METADATA] = "a cloud metadata address",
        [GUARD_MULTICAST] = "a multicast address",
        [GUARD_RESERVED] = "a reserved address",
        [GUARD_LOOPBACK] = "this machine's loopback",
    };
    return PHRASES[class];
}
