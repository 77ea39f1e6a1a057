#include "proxy/dns/fake_ip.h"

#include "common/memory.h"

#include <search.h>

struct fake_ip {
    const char *name;
    uint32_t number; /* offset from the start of the range; the first is 1 */
    char storage[];
};

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct fake_ip *)a)->name, ((const struct fake_ip *)b)->name);
}

static uint32_t as_number(const struct address *address)
{
    uint32_t number;
    memcpy(&number, address->bytes, sizeof number);
    return ntohl(number);
}

static size_t capacity(const struct fake_ips *fake_ips)
{
    const uint64_t usable = (UINT64_C(1) << (32 - fake_ips->range.prefix)) - 2;
    return usable < FAKE_IP_MAX_NAMES ? (size_t)usable : FAKE_IP_MAX_NAMES;
}

static const struct fake_ip *add(struct fake_ips *fake_ips, const char *name)
{
    const size_t size = strlen(name) + 1;
    struct fake_ip *fake_ip = memory_zeroed(sizeof *fake_ip + size);
    fake_ip->name = memcpy(fake_ip->storage, name, size);
    fake_ip->number = (uint32_t)fake_ips->count + 1;
    memory_checked(tsearch(fake_ip, &fake_ips->by_name, compare_names));
    fake_ips->by_number =
        memory_grow(fake_ips->by_number, fake_ips->count, sizeof(struct fake_ip *));
    fake_ips->by_number[fake_ips->count++] = fake_ip;
    return fake_ip;
}

bool fake_ip_assign(struct fake_ips *fake_ips, const struct host *name, struct address *out)
{
    const struct fake_ip key = {.name = name->text};
    struct fake_ip *const *found = tfind(&key, &fake_ips->by_name, compare_names);
    if (!found && fake_ips->count == capacity(fake_ips))
        return false;
    const struct fake_ip *fake_ip;
    if (found)
        fake_ip = *found;
    else
        fake_ip = add(fake_ips, name->text);
    const uint32_t bytes = htonl(as_number(&fake_ips->range.base) + fake_ip->number);
    *out = address_from_bytes(ADDRESS_V4, &bytes);
    return true;
}

bool fake_ip_assign_unapproved(struct fake_ips *fake_ips, const struct host *name,
                               struct address *out)
{
    const struct fake_ip key = {.name = name->text};
    if (!tfind(&key, &fake_ips->by_name, compare_names)) {
        if (fake_ips->unapproved_count == capacity(fake_ips) / 2)
            return false;
        fake_ips->unapproved_count++;
    }
    return fake_ip_assign(fake_ips, name, out);
}

bool fake_ip_to_name(const struct fake_ips *fake_ips, struct host *host)
{
    if (!host->is_address || !address_range_contains(&fake_ips->range, &host->address))
        return true;
    const uint32_t number = as_number(&host->address) - as_number(&fake_ips->range.base);
    if (number == 0 || number > fake_ips->count)
        return false;
    return host_parse(reader_of(fake_ips->by_number[number - 1]->name), host, NULL);
}

void fake_ip_free_all(struct fake_ips *fake_ips)
{
    tdestroy(fake_ips->by_name, free);
    free(fake_ips->by_number);
    *fake_ips = (struct fake_ips){.range = fake_ips->range};
}
