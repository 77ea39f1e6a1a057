#include "proxy/inspect/ca.h"

#include "common/memory.h"
#include "proxy/io/openssl.h"

#include <sys/random.h>

enum { HOST_DAYS = 365 };

static EVP_PKEY *new_key(void)
{
    EVP_PKEY *key = openssl.EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");
    openssl_require(key != NULL);
    return key;
}

static X509 *new_certificate(EVP_PKEY *key, const char *field, const char *name)
{
    X509 *certificate = memory_checked(openssl.X509_new());
    uint64_t serial;
    openssl_require(getrandom(&serial, sizeof serial, 0) == sizeof serial);
    openssl_require(openssl.X509_set_version(certificate, X509_VERSION_3));
    openssl_require(
        openssl.ASN1_INTEGER_set_uint64(openssl.X509_get_serialNumber(certificate), serial | 1));
    openssl_require(openssl.X509_gmtime_adj(openssl.X509_getm_notBefore(certificate), -CA_DAY));
    openssl_require(
        openssl.X509_gmtime_adj(openssl.X509_getm_notAfter(certificate), (long)HOST_DAYS * CA_DAY));
    openssl_require(openssl.X509_set_pubkey(certificate, key));
    X509_NAME *subject = memory_checked(openssl.X509_NAME_new());
    openssl_require(openssl.X509_NAME_add_entry_by_txt(subject, field, MBSTRING_ASC,
                                                       (const unsigned char *)name, -1, -1, 0));
    openssl_require(openssl.X509_set_subject_name(certificate, subject));
    openssl.X509_NAME_free(subject);
    return certificate;
}

static void add_extension(X509 *certificate, X509 *issuer, const char *name, const char *value)
{
    X509V3_CTX context = {0};
    openssl.X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    X509_EXTENSION *extension = openssl.X509V3_EXT_nconf(NULL, &context, name, value);
    openssl_require(extension != NULL);
    openssl_require(openssl.X509_add_ext(certificate, extension, -1));
    openssl.X509_EXTENSION_free(extension);
}

static void sign(X509 *certificate, const struct ca *ca)
{
    add_extension(certificate, ca->certificate, "subjectKeyIdentifier", "hash");
    const X509_NAME *issuer = openssl.X509_get_subject_name(ca->certificate);
    openssl_require(openssl.X509_set_issuer_name(certificate, issuer));
    openssl_require(openssl.X509_sign(certificate, ca->key, openssl.EVP_sha256()));
}

struct ca ca_from_der(const struct ca_der *der)
{
    const unsigned char *key = (const unsigned char *)der->key.memory;
    const unsigned char *certificate = (const unsigned char *)der->certificate.memory;
    const struct ca ca = {
        .key = openssl.d2i_PrivateKey(EVP_PKEY_EC, NULL, &key, (long)der->key.length),
        .certificate = openssl.d2i_X509(NULL, &certificate, (long)der->certificate.length),
        .host_key = new_key(),
    };
    openssl_require(ca.key && ca.certificate);
    return ca;
}

bool ca_needs_renewal(const X509 *certificate)
{
    const time_t tomorrow = time(NULL) + CA_DAY;
    return openssl.ASN1_TIME_cmp_time_t(openssl.X509_get0_notAfter(certificate), tomorrow) <= 0;
}

/* The subject has no common name, because a long host name would not fit in that field. */
X509 *ca_issue(const struct ca *ca, const struct host *host)
{
    X509 *certificate = new_certificate(ca->host_key, "O", "sbx-net");
    AUTO_FREE char *name = memory_format("%s:%s", host->is_address ? "IP" : "DNS", host->text);
    add_extension(certificate, ca->certificate, "subjectAltName", name);
    add_extension(certificate, ca->certificate, "basicConstraints", "critical,CA:FALSE");
    add_extension(certificate, ca->certificate, "keyUsage", "critical,digitalSignature");
    add_extension(certificate, ca->certificate, "extendedKeyUsage", "serverAuth");
    add_extension(certificate, ca->certificate, "authorityKeyIdentifier", "keyid,issuer");
    sign(certificate, ca);
    return certificate;
}
