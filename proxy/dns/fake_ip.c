#include "proxy/dns/fake_ip.h"

#include "common/memory.h"

#include <search.h>

struct standin {
    const char *name;
    uint32_t number; /* its distance from the start of the range, from 1 */
    char storage[];
};

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct standin *)a)->name, ((const struct standin *)b)->name);
}

static uint32_t as_number(const struct address *address)
{
    uint32_t number;
    memcpy(&number, address->bytes, sizeof number);
    return ntohl(number);
}

static size_t capacity(const struct standins *standins)
{
    const uint64_t usable = (UINT64_C(1) << (32 - standins->range.prefix)) - 2;
    return usable < STANDIN_MAX_NAMES ? (size_t)usable : STANDIN_MAX_NAMES;
}

static const struct standin *add(struct standins *standins, const char *name)
{
    const size_t size = strlen(name) + 1;
    struct standin *standin = memory_zeroed(sizeof *standin + size);
    standin->name = memcpy(standin->storage, name, size);
    standin->number = (uint32_t)standins->count + 1;
    memory_checked(tsearch(standin, &standins->by_name, compare_names));
    standins->by_number =
        memory_grow(standins->by_number, standins->count, sizeof(struct standin *));
    standins->by_number[standins->count++] = standin;
    return standin;
}

bool standin_assign(struct standins *standins, const struct host *name, struct address *out)
{
    const struct standin key = {.name = name->text};
    struct standin *const *found = tfind(&key, &standins->by_name, compare_names);
    if (!found && standins->count == capacity(standins))
        return false;
    const struct standin *standin = found ? *found : add(standins, name->text);
    const uint32_t bytes = htonl(as_number(&standins->range.base) + standin->number);
    *out = address_from_bytes(ADDRESS_V4, &bytes);
    return true;
}

bool standin_assign_unapproved(struct standins *standins, const struct host *name,
                               struct address *out)
{
    const struct standin key = {.name = name->text};
    if (!tfind(&key, &standins->by_name, compare_names)) {
        if (standins->unapproved_count == capacity(standins) / 2)
            return false;
        standins->unapproved_count++;
    }
    return standin_assign(standins, name, out);
}

bool standin_restore(const struct standins *standins, struct host *host)
{
    if (!host->is_address || !address_range_contains(&standins->range, &host->address))
        return true;
    const uint32_t number = as_number(&host->address) - as_number(&standins->range.base);
    return number > 0 && number <= standins->count &&
           host_parse(reader_of(standins->by_number[number - 1]->name), host, NULL);
}

void standin_free_all(struct standins *standins)
{
    tdestroy(standins->by_name, free);
    free(standins->by_number);
    *standins = (struct standins){.range = standins->range};
}
