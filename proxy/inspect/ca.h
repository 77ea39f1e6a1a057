/* The run's certificate authority. Its keys are made in the proxy and never leave its memory. */
#pragma once

#include "proxy/inspect/ca_scope.h"

#include <openssl/types.h>

struct ca {
    EVP_PKEY *key;
    X509 *certificate;
    EVP_PKEY *host_key; /* one for all hosts */
};

struct ca ca_make(const struct ca_scope *scope, const char *run);

/* Writes its certificate as PEM. */
bool ca_write(const struct ca *ca, int fd);

X509 *ca_issue(const struct ca *ca, const struct host *host);
