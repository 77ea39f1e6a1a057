/* DNS queries from the sandbox, and the replies to them. */
#pragma once

#include "proxy/wire/dns_records.h"

enum {
    DNS_MAX_NAME = 255,
    DNS_MAX_QUESTION = DNS_MAX_NAME + 4,
    DNS_MAX_DATAGRAM = 512,
    DNS_MAX_REPLY = DNS_MAX_DATAGRAM + DNS_RECORDS_MAX_SIZE,
};

enum dns_code { DNS_NO_ERROR, DNS_FORMAT_ERROR, DNS_SERVER_FAILURE, DNS_NO_SUCH_NAME };

struct dns_query {
    uint16_t id;
    bool recursion_desired;
    uint16_t type; /* 0 outside the Internet class */

    /* The labels joined by dots. A dot inside a label becomes NUL, which no valid name has. */
    char name[DNS_MAX_NAME];
    size_t name_length;

    char question[DNS_MAX_QUESTION]; /* as sent, to be echoed */
    size_t question_length;
};

struct dns_answer {
    enum dns_code code;
    bool has_address;
    struct address address;
    const struct dns_records *records; /* in place of the address; may be NULL */
    bool truncated;                    /* the client has to ask again over TCP */
};

/*
 * Answer PARSE_INVALID with DNS_FORMAT_ERROR. PARSE_INCOMPLETE means that the packet is not a
 * query, and must get no reply.
 */
enum parse_result dns_parse_query(struct reader packet, struct dns_query *out);

/* Returns the length of the reply. */
size_t dns_write_reply(const struct dns_query *query, const struct dns_answer *answer,
                       char out[DNS_MAX_REPLY]);
