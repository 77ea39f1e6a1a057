#include "proxy/inspect/ca_generate.h"

#include <criterion/criterion.h>
#include <openssl/x509v3.h>

/* One number in 256 starts with a zero byte, which DER treats specially. */
enum { AUTHORITIES = 300 };

static void check_authority(const struct ca_der *ca)
{
    const unsigned char *bytes = (const unsigned char *)ca->certificate.memory;
    X509 *certificate = d2i_X509(NULL, &bytes, (long)ca->certificate.length);
    cr_assert_not_null(certificate);
    cr_assert_eq((const char *)bytes, ca->certificate.memory + ca->certificate.length);
    cr_assert_eq(X509_verify(certificate, X509_get0_pubkey(certificate)), 1);
    cr_assert_eq(X509_check_ca(certificate), 1);
    cr_assert_eq(X509_get_pathlen(certificate), 0);
    cr_assert_eq(X509_get_key_usage(certificate), KU_KEY_CERT_SIGN);

    bytes = (const unsigned char *)ca->key.memory;
    EVP_PKEY *key = d2i_PrivateKey(EVP_PKEY_EC, NULL, &bytes, (long)ca->key.length);
    cr_assert_not_null(key);
    cr_assert_eq(X509_check_private_key(certificate, key), 1);
    EVP_PKEY_free(key);
    X509_free(certificate);
}

Test(ca_generate, openssl_accepts_each_certificate_and_key)
{
    for (int i = 0; i < AUTHORITIES; i++) {
        struct ca_der ca;
        struct error error;
        cr_assert(ca_generate("20260101-000000-01234567", &ca, &error), "%s", error.text);
        check_authority(&ca);
        buffer_free(&ca.certificate);
        buffer_erase(&ca.key);
    }
}
