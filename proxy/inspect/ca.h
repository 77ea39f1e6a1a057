/*
 * The run's certificate authority. Its keys never leave the memory of the process that makes them.
 * It has no name constraints: a rule can add any host later, and programs read their roots once.
 */
#pragma once

#include "allowlist/host.h"
#include "proxy/inspect/ca_generate.h"

#include <openssl/types.h>

struct ca {
    EVP_PKEY *key;
    X509 *certificate;
    EVP_PKEY *host_key;          /* shared by all host certificates */
    struct stack_st_X509 *chain; /* sent after a host's certificate; NULL for a run's own CA */
};

/* Hands a generated CA to OpenSSL. */
struct ca ca_from_der(const struct ca_der *der);

/* Tells whether a certificate from ca_issue is about to expire, as on a long-lived gateway. */
bool ca_needs_renewal(const X509 *certificate);

/* Issues a server certificate for `host_key`. The caller frees the certificate. */
X509 *ca_issue(const struct ca *ca, const struct host *host);
