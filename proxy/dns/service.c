#include "proxy/dns/service.h"

#include "common/text.h"

bool service_split(const struct host *name, char prefix[SERVICE_PREFIX_SIZE], struct host *host)
{
    struct reader rest = reader_of(name->text);
    if (!reader_skip(&rest, "_"))
        return false;
    const struct reader service = reader_item(&rest, '.');
    if (service.length == 0 || service.length > SERVICE_MAX_NAME || reader_contains(service, '_'))
        return false;
    const struct reader protocol = reader_item(&rest, '.');
    if (!reader_is(protocol, "_tcp") && !reader_is(protocol, "_udp"))
        return false;
    if (!host_parse(rest, host, NULL))
        return false;
    const struct reader both = {name->text, (size_t)(rest.data - name->text) - 1};
    return reader_to_string(both, prefix, SERVICE_PREFIX_SIZE);
}

bool service_use(struct service_prefixes *used, const char *prefix)
{
    for (size_t i = 0; i < used->count; i++) {
        if (strcmp(used->items[i], prefix) == 0)
            return true;
    }
    if (used->count == SERVICE_MAX_PREFIXES)
        return false;
    text_copy(used->items[used->count++], SERVICE_PREFIX_SIZE, prefix);
    return true;
}
