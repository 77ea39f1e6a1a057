#include "proxy/inspect/operator_ca.h"

#include "common/memory.h"
#include "proxy/io/openssl.h"

/* Clients ask for this much by default. It is the strength of RSA with 2048 bits. */
enum { SECURITY_LEVEL = 2 };

static BIO *open_text(struct reader text)
{
    reader_skip(&text, "\xef\xbb\xbf");
    return memory_checked(openssl.BIO_new_mem_buf(text.length ? text.data : "", (int)text.length));
}

/* Without this callback, OpenSSL would ask for a passphrase on the terminal. */
static int refuse_passphrase(char *out, int size, int is_writing, void *was_asked)
{
    (void)is_writing;
    memset(out, 0, (size_t)size);
    *(bool *)was_asked = true;
    return -1;
}

static bool read_chain(struct reader text, struct ca *ca, struct error *error)
{
    BIO *file = open_text(text);
    OPENSSL_STACK *chain = memory_checked(openssl.OPENSSL_sk_new_null());
    ca->chain = (STACK_OF(X509) *)chain;
    bool is_encrypted = false;
    for (X509 *next;
         (next = openssl.PEM_read_bio_X509(file, NULL, refuse_passphrase, &is_encrypted));)
        openssl_require(openssl.OPENSSL_sk_push(chain, next) > 0);
    const bool is_at_end = ERR_GET_REASON(openssl.ERR_peek_error()) == PEM_R_NO_START_LINE;
    openssl.ERR_clear_error();
    openssl.BIO_free(file);
    if (!is_at_end)
        return error_set(error, "--ca: certificate %d is damaged",
                         openssl.OPENSSL_sk_num(chain) + 1);
    ca->certificate = openssl.OPENSSL_sk_value(chain, 0);
    if (!ca->certificate)
        return error_set(error, "--ca: the file holds no certificate in PEM form");
    return true;
}

static bool check_dates(const X509 *certificate, int64_t *expires_at, struct error *error)
{
    struct tm start;
    struct tm end;
    if (!openssl.ASN1_TIME_to_tm(openssl.X509_get0_notBefore(certificate), &start))
        return error_set(error, "has an invalid date");
    if (!openssl.ASN1_TIME_to_tm(openssl.X509_get0_notAfter(certificate), &end))
        return error_set(error, "has an invalid date");
    const time_t now = time(NULL);
    const bool is_early = now < timegm(&start);
    char date[sizeof "2000-01-01 00:00 UTC"] = "";
    strftime(date, sizeof date, "%F %R UTC", is_early ? &start : &end);
    if (is_early)
        return error_set(error, "is not valid until %s", date);
    if (now >= timegm(&end))
        return error_set(error, "expired on %s", date);
    if (timegm(&end) < *expires_at)
        *expires_at = timegm(&end);
    return true;
}

/* `issued` is the certificate before this one in the chain, or NULL. */
static bool check_certificate(X509 *certificate, X509 *issued, int64_t *expires_at,
                              struct error *error)
{
    if (openssl.X509_check_ca(certificate) != 1)
        return error_set(error, "is not a CA certificate: it needs basicConstraints=CA:TRUE, and "
                                "keyCertSign if it has a keyUsage");
    if (openssl.X509_check_purpose(certificate, X509_PURPOSE_SSL_SERVER, 1) != 1)
        return error_set(error, "has an extendedKeyUsage without serverAuth");
    if (!check_dates(certificate, expires_at, error))
        return false;
    if (!issued)
        return true;
    if (openssl.X509_check_issued(certificate, issued) != X509_V_OK)
        return error_set(error, "did not issue the one before it; put the certificate that signs "
                                "first, and then each issuer in turn");
    return true;
}

/* A TLS server takes no chain below its security level, which must not show at the first client. */
static bool check_strength(const struct ca *ca, struct error *error)
{
    SSL_CTX *context = memory_checked(openssl.SSL_CTX_new(openssl.TLS_server_method()));
    if (openssl.SSL_CTX_get_security_level(context) < SECURITY_LEVEL)
        openssl.SSL_CTX_set_security_level(context, SECURITY_LEVEL);
    const bool is_strong = openssl.SSL_CTX_set1_chain(context, ca->chain);
    openssl.SSL_CTX_free(context);
    if (!is_strong)
        return error_set(error, "--ca: a certificate is too weak for TLS (%s)",
                         openssl_error_reason());
    return true;
}

static bool check_chain(struct operator_ca *authority, struct error *error)
{
    const OPENSSL_STACK *chain = (const OPENSSL_STACK *)authority->ca.chain;
    authority->expires_at = INT64_MAX;
    X509 *issued = NULL;
    for (int i = 0; i < openssl.OPENSSL_sk_num(chain); i++) {
        X509 *certificate = openssl.OPENSSL_sk_value(chain, i);
        if (!check_certificate(certificate, issued, &authority->expires_at, error)) {
            error_prefix(error, "--ca: certificate %d ", i + 1);
            return false;
        }
        issued = certificate;
    }
    return check_strength(&authority->ca, error);
}

static bool read_key(struct reader text, struct ca *ca, struct error *error)
{
    BIO *file = open_text(text);
    bool is_encrypted = false;
    ca->key = openssl.PEM_read_bio_PrivateKey(file, NULL, refuse_passphrase, &is_encrypted);
    openssl.BIO_free(file);
    if (!ca->key && is_encrypted)
        return error_set(error, "--ca-key: the key is encrypted; decrypt it into a pipe, as in "
                                "--ca-key <(openssl pkey -in FILE)");
    if (!ca->key)
        return error_set(error, "--ca-key: the file holds no private key in PEM form");
    const int type = openssl.EVP_PKEY_get_base_id(ca->key);
    if (type != EVP_PKEY_RSA && type != EVP_PKEY_EC)
        return error_set(error, "--ca-key: the key must be RSA or EC, as all clients know those");
    if (!openssl.X509_check_private_key(ca->certificate, ca->key))
        return error_set(error, "--ca-key: this is not the key of the first certificate in --ca");
    openssl.ERR_clear_error();
    return true;
}

bool operator_ca_load(struct reader certificates, struct reader key, struct operator_ca *out,
                      struct error *error)
{
    if (!openssl_load(error))
        return false;
    if (!read_chain(certificates, &out->ca, error))
        return false;
    if (!check_chain(out, error))
        return false;
    if (!read_key(key, &out->ca, error))
        return false;
    out->ca.host_key = openssl.EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");
    openssl_require(out->ca.host_key != NULL);
    return true;
}

static void free_certificate(void *certificate)
{
    openssl.X509_free(certificate);
}

void operator_ca_free(struct operator_ca *authority)
{
    if (!authority->ca.chain)
        return;
    openssl.EVP_PKEY_free(authority->ca.key);
    openssl.EVP_PKEY_free(authority->ca.host_key);
    openssl.OPENSSL_sk_pop_free((OPENSSL_STACK *)authority->ca.chain, free_certificate);
    authority->ca = (struct ca){0};
}
