#include "proxy/dns/real_ip.h"

#include "common/memory.h"

#include <search.h>

static int compare_addresses(const void *left, const void *right)
{
    const struct address *a = left;
    const struct address *b = right;
    if (a->family != b->family)
        return (int)a->family - (int)b->family;
    return memcmp(a->bytes, b->bytes, sizeof a->bytes);
}

static struct real_ip *find(const struct real_ips *real_ips, const struct address *address)
{
    struct real_ip *const *found = tfind(address, &real_ips->by_address, compare_addresses);
    return found ? *found : NULL;
}

static void move_to_front(struct real_ip *real_ip, size_t index)
{
    char *name = real_ip->names[index];
    memmove(real_ip->names + 1, real_ip->names, index * sizeof *real_ip->names);
    real_ip->names[0] = name;
}

bool real_ip_add(struct real_ips *real_ips, const struct address *address, const struct host *name)
{
    struct real_ip *real_ip = find(real_ips, address);
    for (size_t i = 0; real_ip && i < real_ip->count; i++) {
        if (strcmp(real_ip->names[i], name->text) == 0) {
            move_to_front(real_ip, i);
            return true;
        }
    }
    if (real_ips->pair_count == REAL_IP_MAX_PAIRS)
        return false;
    if (!real_ip) {
        real_ip = memory_zeroed(sizeof *real_ip);
        real_ip->address = *address;
        memory_checked(tsearch(real_ip, &real_ips->by_address, compare_addresses));
    }
    if (real_ip->count == REAL_IP_MAX_NAMES) {
        free(real_ip->names[real_ip->count - 1]);
    } else {
        real_ip->names = memory_grow(real_ip->names, real_ip->count, sizeof *real_ip->names);
        real_ip->count++;
        real_ips->pair_count++;
    }
    real_ip->names[real_ip->count - 1] = memory_string(name->text);
    move_to_front(real_ip, real_ip->count - 1);
    return true;
}

const struct real_ip *real_ip_find(const struct real_ips *real_ips, const struct host *host)
{
    return host->is_address ? find(real_ips, &host->address) : NULL;
}

static void free_real_ip(void *item)
{
    struct real_ip *real_ip = item;
    for (size_t i = 0; i < real_ip->count; i++)
        free(real_ip->names[i]);
    free(real_ip->names);
    free(real_ip);
}

void real_ip_free_all(struct real_ips *real_ips)
{
    tdestroy(real_ips->by_address, free_real_ip);
    *real_ips = (struct real_ips){0};
}
