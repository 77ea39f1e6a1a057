/* The HTTP response that explains a refusal or a failure, in either version of HTTP. */
#pragma once

#include "allowlist/requests/match.h"
#include "proxy/gate/egress.h"

enum error_page_status {
    ERROR_PAGE_OK =
        200, /* a refusal in git's protocol; it is sent after the request's whole body */
    ERROR_PAGE_BAD_REQUEST = 400,
    ERROR_PAGE_FORBIDDEN = 403,
    ERROR_PAGE_BAD_GATEWAY = 502,
    ERROR_PAGE_TIMEOUT = 504
};

struct error_page {
    enum error_page_status status;
    const char *cause; /* for X-Proxy-Error */
    const char *content_type;
    struct buffer body;
};

#define AUTO_ERROR_PAGE __attribute__((cleanup(error_page_free)))

/* Makes the page for an egress that was refused or has failed. */
struct error_page error_page_for_egress(const struct egress *egress);

/* Makes the page for a request that the rules refuse on an open egress. */
struct error_page error_page_for_request(const struct match_target *match,
                                         const struct match_request *request,
                                         struct decision decision);

/* Writes the page as an HTTP/1 response, after which the connection has to close. */
void error_page_write(const struct error_page *page, struct buffer *out);

void error_page_free(struct error_page *page);
