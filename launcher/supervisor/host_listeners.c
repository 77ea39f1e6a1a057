#include "launcher/supervisor/host_listeners.h"

#include "allowlist/address.h"
#include "common/memory.h"

#include <netinet/tcp.h>

enum { WORD_DIGITS = 8 };

/* The kernel prints each four bytes of an address as a number in the machine's byte order. */
static bool covers_loopback(const char *digits, enum address_family family)
{
    uint32_t words[4] = {0};
    for (size_t i = 0; i < strlen(digits) / WORD_DIGITS; i++) {
        char word[WORD_DIGITS + 1] = {0};
        memcpy(word, digits + i * WORD_DIGITS, WORD_DIGITS);
        words[i] = (uint32_t)strtoul(word, NULL, 16);
    }
    const struct address address = address_from_bytes(family, words);
    return address_equal(&address, &ADDRESS_LOOPBACKS[address.family]) ||
           address_equal(&address, &(struct address){.family = address.family});
}

static void move_listened(const char *table, enum address_family family, struct refused_ports *from,
                          struct refused_ports *to)
{
    AUTO_FCLOSE FILE *file = fopen(table, "re");
    if (!file)
        return;
    char line[256];
    while (fgets(line, sizeof line, file)) {
        char address[33];
        char digits[5];
        char state[3];
        /* The columns are: slot, local ADDRESS:PORT, remote, and state. */
        if (sscanf(line, "%*s %32[0-9A-F]:%4s %*s %2s", address, digits, state) != 3)
            continue;
        if (strtoul(state, NULL, 16) != TCP_LISTEN)
            return; /* the listeners come first */
        const uint16_t port = (uint16_t)strtoul(digits, NULL, 16);
        if (!covers_loopback(address, family))
            continue;
        if (refused_ports_remove(from, port))
            to->items[to->count++] = port;
    }
}

static int compare_ports(const void *a, const void *b)
{
    return *(const uint16_t *)a - *(const uint16_t *)b;
}

void host_listeners_filter(struct refused_ports *ports)
{
    if (ports->count == 0)
        return;
    struct refused_ports candidates = *ports;
    ports->count = 0;
    move_listened("/proc/net/tcp", ADDRESS_V4, &candidates, ports);
    move_listened("/proc/net/tcp6", ADDRESS_V6, &candidates, ports);
    qsort(ports->items, ports->count, sizeof *ports->items, compare_ports);
}
