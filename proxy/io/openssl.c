#include "proxy/io/openssl.h"

struct openssl openssl;

bool openssl_load(struct error *error)
{
    static const char *const NAMES[] = {OPENSSL_FUNCTIONS(LIBRARY_NAME) NULL};
    return library_load("libssl.so." OPENSSL_MSTR(OPENSSL_SHLIB_VERSION), NAMES, &openssl, error);
}

const char *openssl_error_reason(void)
{
    const char *reason = openssl.ERR_reason_error_string(openssl.ERR_peek_error());
    return reason ? reason : "TLS failed";
}

void openssl_require(bool done)
{
    if (!done)
        error_fatal("OpenSSL failed: %s", openssl_error_reason());
}
