/*
 * The answer records of a reply to the sandbox. No record of a real DNS server is passed on as it
 * came: its fields are read and checked, and the record is written anew.
 */
#pragma once

#include "allowlist/address.h"
#include "common/buffer.h"

enum {
    DNS_RECORDS_MAX_SIZE = 8192,

    DNS_TYPE_A = 1,
    DNS_TYPE_MX = 15,
    DNS_TYPE_TXT = 16,
    DNS_TYPE_AAAA = 28,
    DNS_TYPE_SRV = 33,
    DNS_CLASS_INTERNET = 1,
};

/* Each record's name is a pointer to the question, and no other name is compressed. */
struct dns_records {
    struct buffer wire;
    uint16_t count;
};

/* Returns "MX", "TXT" or "SRV" for the types that dns_records_parse reads, and otherwise NULL. */
const char *dns_records_type_name(uint16_t type);

/* Adds an A or AAAA record. */
void dns_records_add_address(struct dns_records *records, const struct address *address);

/*
 * Fills `out` with the answers of this type in a server's reply, and lowers `ttl` to the shortest
 * lifetime of any answer. Fails, and leaves `out` empty, if the reply is malformed or too large.
 */
bool dns_records_parse(struct reader reply, uint16_t type, struct dns_records *out, uint32_t *ttl);

/* Leaves `records` empty, and ready for reuse. */
void dns_records_free(struct dns_records *records);
