/* The HTTP response that explains a refusal or a failure, in either version of HTTP. */
#pragma once

#include "allowlist/requests/match.h"
#include "proxy/gate/egress.h"

enum denial_status {
    DENIAL_BAD_REQUEST = 400,
    DENIAL_FORBIDDEN = 403,
    DENIAL_BAD_GATEWAY = 502,
    DENIAL_TIMEOUT = 504
};

struct denial {
    enum denial_status status;
    const char *cause; /* for X-Proxy-Error */
    struct buffer body;
};

#define AUTO_DENIAL __attribute__((cleanup(denial_free)))

/* For a passage that was refused or has failed. */
struct denial denial_of_passage(const struct passage *passage);

/* For a request that the rules refuse on an open passage. */
struct denial denial_of_request(const struct inspection *inspection,
                                const struct inspected_request *request, struct decision decision);

/* Writes it as HTTP/1, after which the connection has to close. */
void denial_write(const struct denial *denial, struct buffer *out);

void denial_free(struct denial *denial);
