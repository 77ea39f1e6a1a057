#include "proxy/io/openssl.h"

struct openssl openssl;

bool openssl_load(struct error *error)
{
    static const char *const NAMES[] = {OPENSSL_FUNCTIONS(LIBRARY_NAME) NULL};
    if (!library_load("libssl.so." OPENSSL_MSTR(OPENSSL_SHLIB_VERSION), NAMES, &openssl, error))
        return false;
    /* The system's configuration can include files and providers from anywhere. */
    if (!openssl.OPENSSL_init_crypto(OPENSSL_INIT_LOAD_CONFIG, NULL))
        return error_set(error, "cannot configure OpenSSL: %s", openssl_error_reason());
    return true;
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
