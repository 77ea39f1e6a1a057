#include "allowlist/address_class.h"

#include "common/memory.h"

/* The first range that holds an address decides, so narrow ranges come before wide ones. */
static const struct {
    struct address_range range;
    enum address_class class;
} RANGES[] = {
    {{{ADDRESS_V4, {169, 254, 169, 254}}, 32}, ADDRESS_CLASS_METADATA},
    {{{ADDRESS_V4, {100, 100, 100, 200}}, 32}, ADDRESS_CLASS_METADATA}, /* Alibaba Cloud */
    {{{ADDRESS_V4, {168, 63, 129, 16}}, 32}, ADDRESS_CLASS_METADATA},   /* Azure */
    {{{ADDRESS_V4, {192, 0, 0, 192}}, 32}, ADDRESS_CLASS_METADATA},     /* Oracle Cloud */
    {{{ADDRESS_V4, {0}}, 8}, ADDRESS_CLASS_LOOPBACK},
    {{{ADDRESS_V4, {127}}, 8}, ADDRESS_CLASS_LOOPBACK},
    {{{ADDRESS_V4, {10}}, 8}, ADDRESS_CLASS_PRIVATE},
    {{{ADDRESS_V4, {172, 16}}, 12}, ADDRESS_CLASS_PRIVATE},
    {{{ADDRESS_V4, {192, 168}}, 16}, ADDRESS_CLASS_PRIVATE},
    {{{ADDRESS_V4, {100, 64}}, 10}, ADDRESS_CLASS_PRIVATE}, /* CGNAT */
    {{{ADDRESS_V4, {198, 18}}, 15}, ADDRESS_CLASS_PRIVATE}, /* benchmarking; used by VPNs and VMs */
    {{{ADDRESS_V4, {169, 254}}, 16}, ADDRESS_CLASS_LINK_LOCAL},
    {{{ADDRESS_V4, {224}}, 4}, ADDRESS_CLASS_MULTICAST},
    {{{ADDRESS_V4, {192, 0, 0}}, 24}, ADDRESS_CLASS_RESERVED},
    {{{ADDRESS_V4, {240}}, 4}, ADDRESS_CLASS_RESERVED},
    {{{ADDRESS_V4, {0}}, 0}, ADDRESS_CLASS_PUBLIC},

    {{{ADDRESS_V6, {0xfd, 0x00, 0x0e, 0xc2}}, 64}, ADDRESS_CLASS_METADATA}, /* AWS */
    {{{ADDRESS_V6, {0xfd, 0x20, 0x00, 0xce}}, 64}, ADDRESS_CLASS_METADATA}, /* Google Cloud */
    {{{ADDRESS_V6, {0}}, 127}, ADDRESS_CLASS_LOOPBACK},
    {{{ADDRESS_V6, {0xfc}}, 7}, ADDRESS_CLASS_PRIVATE},
    {{{ADDRESS_V6, {0xfe, 0xc0}}, 10}, ADDRESS_CLASS_PRIVATE}, /* site-local */
    {{{ADDRESS_V6, {0xfe, 0x80}}, 10}, ADDRESS_CLASS_LINK_LOCAL},
    {{{ADDRESS_V6, {0xff}}, 8}, ADDRESS_CLASS_MULTICAST},
    {{{ADDRESS_V6, {0x20, 0x01}}, 32}, ADDRESS_CLASS_RESERVED}, /* Teredo */
    {{{ADDRESS_V6, {0x20}}, 3}, ADDRESS_CLASS_PUBLIC},
};

static enum address_class class_by_range(const struct address *address)
{
    for (size_t i = 0; i < COUNT_OF(RANGES); i++) {
        if (address_range_contains(&RANGES[i].range, address))
            return RANGES[i].class;
    }
    return ADDRESS_CLASS_RESERVED;
}

enum address_class address_class_of(const struct address *address, const struct own_addresses *own)
{
    const struct address unwrapped = address_unwrapped(address);
    const enum address_class class = class_by_range(&unwrapped);
    if (!own || (class != ADDRESS_CLASS_PUBLIC && class != ADDRESS_CLASS_PRIVATE))
        return class;
    for (size_t i = 0; i < own->count; i++) {
        if (address_equal(&own->items[i], address) || address_equal(&own->items[i], &unwrapped))
            return ADDRESS_CLASS_OWN;
    }
    return class;
}

const char *address_class_name(enum address_class class)
{
    static const char *const NAMES[ADDRESS_CLASS_COUNT] = {
        [ADDRESS_CLASS_PUBLIC] = "public",     [ADDRESS_CLASS_PRIVATE] = "private",
        [ADDRESS_CLASS_OWN] = "own",           [ADDRESS_CLASS_LINK_LOCAL] = "link-local",
        [ADDRESS_CLASS_METADATA] = "metadata", [ADDRESS_CLASS_MULTICAST] = "multicast",
        [ADDRESS_CLASS_RESERVED] = "reserved", [ADDRESS_CLASS_LOOPBACK] = "loopback",
    };
    return NAMES[class];
}

const char *address_class_describe(enum address_class class)
{
    static const char *const PHRASES[ADDRESS_CLASS_COUNT] = {
        [ADDRESS_CLASS_PUBLIC] = "a public address",
        [ADDRESS_CLASS_PRIVATE] = "a private address",
        [ADDRESS_CLASS_OWN] = "one of this machine's own addresses",
        [ADDRESS_CLASS_LINK_LOCAL] = "a link-local address",
        [ADDRESS_CLASS_METADATA] = "a cloud metadata address",
        [ADDRESS_CLASS_MULTICAST] = "a multicast address",
        [ADDRESS_CLASS_RESERVED] = "a reserved address",
        [ADDRESS_CLASS_LOOPBACK] = "this machine's loopback",
    };
    return PHRASES[class];
}
