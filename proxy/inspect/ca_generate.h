/*
 * Generates the run's certificate authority. A run cannot start without the certificate, and
 * OpenSSL needs several milliseconds before its first signature, so Nettle makes this one.
 */
#pragma once

#include "common/buffer.h"

/* Validity is long and starts a day early: a run may last long, and a clock may be set back. */
enum { CA_DAY = 24 * 60 * 60, CA_DAYS = 3650 };

struct ca_der {
    struct buffer certificate; /* X.509 */
    struct buffer key;         /* an ECPrivateKey on P-256 (RFC 5915) */
};

/* Makes a CA that is named after `run`. Loads a library, so call this before confinement. */
bool ca_generate(const char *run, struct ca_der *out, struct error *error);

/* Writes the CA's certificate as PEM. */
bool ca_generate_write(const struct ca_der *ca, int fd);
