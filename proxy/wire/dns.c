#include "proxy/wire/dns.h"

#include "allowlist/host.h"

enum {
    FLAG_REPLY = 0x8000,
    FLAG_OPCODE = 0x7800,
    FLAG_TRUNCATED = 0x0200,
    FLAG_RECURSION_DESIRED = 0x0100,
    FLAG_RECURSION_AVAILABLE = 0x0080,
};

/* A compression pointer is refused as an over-long label: a single question needs none. */
static bool take_name(struct reader *packet, struct dns_query *out)
{
    struct reader label;
    while (reader_prefixed(packet, 1, &label)) {
        if (label.length == 0)
            return true;
        if (out->name_length > 0)
            out->name[out->name_length++] = '.';
        if (label.length > HOST_MAX_LABEL || out->name_length + label.length > HOST_MAX_LENGTH)
            return false;
        for (size_t i = 0; i < label.length; i++)
            out->name[out->name_length++] = (char)(label.data[i] == '.' ? '\0' : label.data[i]);
    }
    return false;
}

static bool take_header(struct reader *packet, uint16_t *id, uint16_t *flags, uint16_t *questions)
{
    if (!reader_u16(packet, id))
        return false;
    if (!reader_u16(packet, flags))
        return false;
    if (!reader_u16(packet, questions))
        return false;
    return reader_take(packet, 3 * sizeof(uint16_t), NULL); /* the counts of the other sections */
}

static bool take_question(struct reader *packet, struct dns_query *out)
{
    uint16_t class;
    if (!take_name(packet, out))
        return false;
    if (!reader_u16(packet, &out->type))
        return false;
    if (!reader_u16(packet, &class))
        return false;
    if (class != DNS_CLASS_INTERNET)
        out->type = 0;
    return true;
}

enum parse_result dns_parse_query(struct reader packet, struct dns_query *out)
{
    *out = (struct dns_query){0};
    uint16_t flags;
    uint16_t questions;
    if (!take_header(&packet, &out->id, &flags, &questions))
        return PARSE_INCOMPLETE;
    if (flags & FLAG_REPLY)
        return PARSE_INCOMPLETE;
    out->recursion_desired = flags & FLAG_RECURSION_DESIRED;
    if ((flags & FLAG_OPCODE) || questions != 1)
        return PARSE_INVALID;

    const char *question = packet.data;
    if (!take_question(&packet, out))
        return PARSE_INVALID;
    out->question_length = (size_t)(packet.data - question);
    memcpy(out->question, question, out->question_length);
    return PARSE_DONE;
}

static char *put_u16(char *end, unsigned value)
{
    return mempcpy(end, &(uint16_t){htons((uint16_t)value)}, sizeof(uint16_t));
}

size_t dns_write_reply(const struct dns_query *query, const struct dns_answer *answer,
                       char out[DNS_MAX_REPLY])
{
    struct dns_records single = {0};
    if (answer->has_address)
        dns_records_add_address(&single, &answer->address);
    const struct dns_records *records = answer->records ? answer->records : &single;
    char *end = put_u16(out, query->id);
    end = put_u16(end, FLAG_REPLY | FLAG_RECURSION_AVAILABLE | answer->code |
                           (answer->truncated ? FLAG_TRUNCATED : 0) |
                           (query->recursion_desired ? FLAG_RECURSION_DESIRED : 0));
    end = put_u16(end, query->question_length > 0);
    end = put_u16(end, records->count);
    end = put_u16(put_u16(end, 0), 0);
    end = mempcpy(end, query->question, query->question_length);
    if (records->count > 0)
        end = mempcpy(end, buffer_bytes(&records->wire).data, records->wire.length);
    dns_records_free(&single);
    return (size_t)(end - out);
}
