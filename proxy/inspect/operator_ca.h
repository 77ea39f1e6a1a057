/* The certificate authority that a gateway's operator gives with --ca and --ca-key. */
#pragma once

#include "proxy/inspect/ca.h"

enum { OPERATOR_CA_MAX_FILE_SIZE = 256 * 1024 };

struct operator_ca {
    struct ca ca;
    int64_t expires_at; /* the earliest end of validity in the chain, in seconds since 1970 */
};

/*
 * Loads OpenSSL, and parses both texts as PEM. The first certificate is the one that signs, and
 * each further one is the issuer of the one before. Fails for a CA that clients would reject.
 */
bool operator_ca_load(struct reader certificates, struct reader key, struct operator_ca *out,
                      struct error *error);

/* Erases the keys, and frees the rest. This is also needed after a failure to load. */
void operator_ca_free(struct operator_ca *authority);
