/* The run's certificate authority. Its keys are made in the proxy and never leave its memory. */
#pragma once

#include "proxy/inspect/ca_scope.h"

#include <openssl/types.h>

struct ca {
    EVP_PKEY *key;
    X509 *certificate;
    EVP_PKEY *host_key; /* shared by all host certificates */
};

/* Makes a CA that is named after `run`, with name constraints unless the scope is any host. */
struct ca ca_make(const struct ca_scope *scope, const char *run);

/* Writes the CA's certificate as PEM. */
bool ca_write(const struct ca *ca, int fd);

/* Issues a server certificate for `host_key`. The caller frees the certificate. */
X509 *ca_issue(const struct ca *ca, const struct host *host);
