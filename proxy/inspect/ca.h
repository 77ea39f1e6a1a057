/* The run's certificate authority. Its keys are made in the proxy and never leave its memory. */
#pragma once

#include "proxy/inspect/ca_scope.h"

#include <openssl/types.h>

struct authority {
    EVP_PKEY *key;
    X509 *certificate;
    EVP_PKEY *host_key; /* one for all hosts */
};

struct authority authority_make(const struct scope *scope, const char *run);

/* Writes its certificate as PEM. */
bool authority_write(const struct authority *authority, int fd);

X509 *authority_issue(const struct authority *authority, const struct host *host);
