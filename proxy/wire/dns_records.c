#include "proxy/wire/dns_records.h"

#include "allowlist/host.h"

#include <ctype.h>

enum {
    HEADER_SIZE = 12,
    POINTER_FLAGS = 0xc0,
    MAX_NAME_SIZE = 255,
    MAX_POINTERS = 128, /* in one name; ends a loop of pointers */
    TTL_SECONDS = 60,
};

struct record {
    uint16_t type;
    uint16_t class;
    uint32_t ttl;
    struct reader data;
};

const char *dns_records_type_name(uint16_t type)
{
    if (type == DNS_TYPE_MX)
        return "MX";
    if (type == DNS_TYPE_TXT)
        return "TXT";
    return type == DNS_TYPE_SRV ? "SRV" : NULL;
}

static void add_record(struct dns_records *records, uint16_t type, struct reader data)
{
    const uint16_t head[] = {htons(POINTER_FLAGS << 8 | HEADER_SIZE),
                             htons(type),
                             htons(DNS_CLASS_INTERNET),
                             0,
                             htons(TTL_SECONDS),
                             htons((uint16_t)data.length)};
    buffer_add(&records->wire, head, sizeof head);
    buffer_add(&records->wire, data.data, data.length);
    records->count++;
}

void dns_records_add_address(struct dns_records *records, const struct address *address)
{
    add_record(records, address->family == ADDRESS_V4 ? DNS_TYPE_A : DNS_TYPE_AAAA,
               (struct reader){(const char *)address->bytes, address_bits(address) / 8});
}

static bool is_pointer(struct reader bytes)
{
    return bytes.length > 0 && ((uint8_t)*bytes.data & POINTER_FLAGS) == POINTER_FLAGS;
}

/* Skips a name without following a pointer at its end. */
static bool skip_name(struct reader *bytes)
{
    for (;;) {
        if (is_pointer(*bytes))
            return reader_take(bytes, sizeof(uint16_t), NULL);
        struct reader label;
        if (!reader_prefixed(bytes, 1, &label))
            return false;
        if (label.length == 0)
            return true;
    }
}

static bool follow_pointer(struct reader reply, struct reader *bytes)
{
    uint16_t pointer;
    if (!reader_u16(bytes, &pointer))
        return false;
    *bytes = reply;
    return reader_take(bytes, pointer & ~((unsigned)POINTER_FLAGS << 8), NULL);
}

static bool is_host_label(struct reader label)
{
    for (size_t i = 0; i < label.length; i++) {
        const char c = label.data[i];
        if (!isascii(c) || (!isalnum(c) && c != '-' && c != '_'))
            return false;
    }
    return label.length <= HOST_MAX_LABEL;
}

/* Appends the host name that fills `bytes`, without compression. The root is a valid name too. */
static bool expand_name(struct reader reply, struct reader bytes, struct buffer *out)
{
    struct reader after = bytes;
    if (!skip_name(&after))
        return false;
    if (after.length > 0)
        return false;
    for (size_t size = 0, pointers = 0; pointers <= MAX_POINTERS;) {
        if (is_pointer(bytes)) {
            pointers++;
            if (!follow_pointer(reply, &bytes))
                return false;
            continue;
        }
        struct reader label;
        if (!reader_prefixed(&bytes, 1, &label))
            return false;
        size += 1 + label.length;
        if (size > MAX_NAME_SIZE || !is_host_label(label))
            return false;
        buffer_add(out, label.data - 1, 1 + label.length);
        if (label.length == 0)
            return true;
    }
    return false;
}

static bool is_list_of_strings(struct reader data)
{
    struct reader string;
    do {
        if (!reader_prefixed(&data, 1, &string))
            return false;
    } while (data.length > 0);
    return true;
}

/* Before its host, MX has a preference, and SRV a priority, a weight and a port. */
static bool rebuild_data(struct reader reply, struct record record, struct buffer *out)
{
    if (record.type == DNS_TYPE_TXT) {
        buffer_add(out, record.data.data, record.data.length);
        return is_list_of_strings(record.data);
    }
    const size_t count = record.type == DNS_TYPE_SRV ? 3 : 1;
    struct reader numbers;
    if (!reader_take(&record.data, count * sizeof(uint16_t), &numbers))
        return false;
    buffer_add(out, numbers.data, numbers.length);
    return expand_name(reply, record.data, out);
}

static bool take_record(struct reader *bytes, struct record *out)
{
    if (!skip_name(bytes))
        return false;
    if (!reader_u16(bytes, &out->type))
        return false;
    if (!reader_u16(bytes, &out->class))
        return false;
    struct reader ttl;
    if (!reader_take(bytes, sizeof out->ttl, &ttl))
        return false;
    memcpy(&out->ttl, ttl.data, sizeof out->ttl);
    out->ttl = ntohl(out->ttl);
    return reader_prefixed(bytes, sizeof(uint16_t), &out->data);
}

static bool skip_to_answers(struct reader *bytes, uint16_t *count)
{
    if (!reader_take(bytes, 2 * sizeof(uint16_t), NULL)) /* the id and the flags */
        return false;
    uint16_t questions;
    if (!reader_u16(bytes, &questions))
        return false;
    if (!reader_u16(bytes, count))
        return false;
    if (!reader_take(bytes, 2 * sizeof(uint16_t), NULL)) /* the counts of the other sections */
        return false;
    if (questions != 1)
        return false;
    if (!skip_name(bytes))
        return false;
    return reader_take(bytes, 2 * sizeof(uint16_t), NULL); /* the type and the class */
}

/* CNAME records are left out, so the records at the end of their chain get the question's name. */
static bool add_answers(struct reader reply, uint16_t type, struct dns_records *out, uint32_t *ttl)
{
    struct reader rest = reply;
    uint16_t count;
    if (!skip_to_answers(&rest, &count))
        return false;
    for (; count > 0; count--) {
        struct record record;
        if (!take_record(&rest, &record))
            return false;
        *ttl = record.ttl < *ttl ? record.ttl : *ttl;
        if (record.type != type || record.class != DNS_CLASS_INTERNET)
            continue;
        AUTO_BUFFER struct buffer data = {0};
        if (!rebuild_data(reply, record, &data))
            return false;
        add_record(out, type, buffer_bytes(&data));
        if (out->wire.length > DNS_RECORDS_MAX_SIZE)
            return false;
    }
    return true;
}

bool dns_records_parse(struct reader reply, uint16_t type, struct dns_records *out, uint32_t *ttl)
{
    *out = (struct dns_records){0};
    if (add_answers(reply, type, out, ttl))
        return true;
    dns_records_free(out);
    return false;
}

void dns_records_free(struct dns_records *records)
{
    buffer_free(&records->wire);
    records->count = 0;
}
