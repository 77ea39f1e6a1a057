/* The ClientHello. Where both we and OpenSSL can read one, we find the same name in it. */
#include "proxy/wire/tls.h"
#include "tests/fuzz/fuzz.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

enum { NAME_AT = 5 };

static int compare(SSL *ssl, int *alert, void *unused)
{
    (void)unused;
    *alert = 0;
    const struct tls_hello *ours = SSL_get_app_data(ssl);
    const unsigned char *extension;
    size_t length;
    REQUIRE(SSL_client_hello_get0_ext(ssl, TLSEXT_TYPE_server_name, &extension, &length) ==
            ours->has_name);
    if (ours->has_name) {
        REQUIRE(length == NAME_AT + ours->name_length || ours->name_length == sizeof ours->name);
        REQUIRE(memcmp(extension + NAME_AT, ours->name, ours->name_length) == 0);
    }
    return SSL_CLIENT_HELLO_RETRY;
}

FUZZ(input)
{
    static SSL_CTX *context;
    if (!context) {
        context = SSL_CTX_new(TLS_server_method());
        SSL_CTX_set_client_hello_cb(context, compare, NULL);
    }
    tls_detect_retry(input);
    struct tls_hello hello;
    if (tls_detect(input) != PARSE_DONE || tls_parse_hello(input, &hello) != PARSE_DONE)
        return;
    REQUIRE(hello.length <= input.length);
    REQUIRE(tls_parse_hello((struct reader){input.data, hello.length - 1},
                            &(struct tls_hello){0}) == PARSE_INCOMPLETE);
    SSL *ssl = SSL_new(context);
    SSL_set_app_data(ssl, &hello);
    SSL_set_bio(ssl, BIO_new_mem_buf(input.data, (int)input.length), BIO_new(BIO_s_null()));
    SSL_accept(ssl);
    SSL_free(ssl);
    ERR_clear_error();
}
