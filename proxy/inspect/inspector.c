#include "proxy/inspect/inspector.h"

#include "common/memory.h"
#include "proxy/inspect/ca.h"
#include "proxy/io/openssl.h"

enum { READ_BUFFER_SIZE = 66 * 1024 };

/* These are indexes into the ex_data of an SSL object. */
enum { SLOT_INSPECTOR, SLOT_DESTINATION };

/* These ALPN lists are in wire format, indexed by a mask of enum tls_protocol. */
static const char *const PROTOCOLS[] = {"", [TLS_HTTP1] = "\10http/1.1", [TLS_HTTP2] = "\2h2",
                                        [TLS_HTTP1 | TLS_HTTP2] = "\2h2\10http/1.1"};

/* A cached certificate and session ticket make the next connection to a destination quicker. */
struct host_cache_entry {
    struct destination destination;
    X509 *certificate;
    SSL_SESSION *ticket;
};

struct inspector {
    struct ca_der generated_ca;
    struct ca ca; /* made from `generated_ca` at first use */
    BIO_METHOD *method;
    SSL_CTX *client_context;
    SSL_CTX *server_contexts[TLS_HTTP2 + 1]; /* by protocol */
    struct reader unparsed_roots;
    struct host_cache_entry host_cache[INSPECTOR_CACHED_HOSTS];
    size_t next_slot;
};

static struct host_cache_entry *cache_entry_for(struct inspector *inspector,
                                                const struct destination *destination)
{
    for (struct host_cache_entry *entry = inspector->host_cache;
         entry < inspector->host_cache + INSPECTOR_CACHED_HOSTS; entry++) {
        if (entry->destination.port == destination->port &&
            host_equal(&entry->destination.host, &destination->host))
            return entry;
    }
    struct host_cache_entry *entry =
        &inspector->host_cache[inspector->next_slot++ % INSPECTOR_CACHED_HOSTS];
    openssl.X509_free(entry->certificate);
    openssl.SSL_SESSION_free(entry->ticket);
    *entry = (struct host_cache_entry){.destination = *destination};
    return entry;
}

static int on_new_ticket(SSL *ssl, SSL_SESSION *ticket)
{
    struct host_cache_entry *entry =
        cache_entry_for(openssl.SSL_get_ex_data(ssl, SLOT_INSPECTOR),
                        openssl.SSL_get_ex_data(ssl, SLOT_DESTINATION));
    openssl.SSL_SESSION_free(entry->ticket);
    entry->ticket = ticket;
    return 1;
}

static int choose_protocol(SSL *ssl, const unsigned char **out, unsigned char *length,
                           const unsigned char *offered, unsigned size, void *context)
{
    (void)ssl;
    unsigned char *chosen;
    if (openssl.SSL_select_next_proto(&chosen, length, context, (unsigned)strlen(context), offered,
                                      size) != OPENSSL_NPN_NEGOTIATED)
        return SSL_TLSEXT_ERR_NOACK;
    *out = chosen;
    return SSL_TLSEXT_ERR_OK;
}

static SSL_CTX *new_context(const SSL_METHOD *method)
{
    SSL_CTX *context = openssl.SSL_CTX_new(method);
    openssl_require(context != NULL);
    openssl_require(openssl.SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION));
    openssl.SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
    openssl.SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
    openssl.SSL_CTX_set_read_ahead(context, 1);
    openssl.SSL_CTX_set_default_read_buffer_len(context, READ_BUFFER_SIZE);
    return context;
}

/* Traffic with the sandbox never leaves the machine, so the fastest cipher comes first. */
static SSL_CTX *new_server_context(enum tls_protocol protocol)
{
    SSL_CTX *context = new_context(openssl.TLS_server_method());
    openssl.SSL_CTX_set_options(context, SSL_OP_CIPHER_SERVER_PREFERENCE);
    openssl.SSL_CTX_set_ciphersuites(
        context, "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256");
    openssl.SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    openssl.SSL_CTX_set_num_tickets(context, 1);
    openssl.SSL_CTX_set_alpn_select_cb(context, choose_protocol,
                                       memory_string(PROTOCOLS[protocol]));
    return context;
}

static void free_x509_info(void *entry)
{
    openssl.X509_INFO_free(entry);
}

/* Returns the number of certificates added, or 0 if one is damaged. */
static size_t add_roots(SSL_CTX *context, struct reader text)
{
    BIO *file = memory_checked(openssl.BIO_new_mem_buf(text.data, (int)text.length));
    OPENSSL_STACK *entries =
        (OPENSSL_STACK *)openssl.PEM_X509_INFO_read_bio(file, NULL, NULL, NULL);
    size_t count = 0;
    for (int i = 0; i < openssl.OPENSSL_sk_num(entries); i++) {
        const X509_INFO *entry = openssl.OPENSSL_sk_value(entries, i);
        if (!entry->x509)
            continue;
        if (openssl.X509_STORE_add_cert(openssl.SSL_CTX_get_cert_store(context), entry->x509))
            count++;
    }
    openssl.OPENSSL_sk_pop_free(entries, free_x509_info);
    openssl.BIO_free(file);
    openssl.ERR_clear_error();
    return count;
}

/* Most runs make no TLS connection at once, and OpenSSL's first context is slow to make. */
static void prepare_client(struct inspector *inspector)
{
    if (inspector->client_context)
        return;
    SSL_CTX *context = new_context(openssl.TLS_client_method());
    openssl.SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    openssl.SSL_CTX_set_session_cache_mode(context,
                                           SSL_SESS_CACHE_CLIENT | SSL_SESS_CACHE_NO_INTERNAL);
    openssl.SSL_CTX_sess_set_new_cb(context, on_new_ticket);
    inspector->client_context = context;
    inspector->method = tls_socket_new_method();
}

static void prepare_ca(struct inspector *inspector)
{
    if (inspector->ca.key)
        return;
    inspector->ca = ca_from_der(&inspector->generated_ca);
    buffer_erase(&inspector->generated_ca.key);
}

static bool add_extra_roots(struct inspector *inspector, struct reader roots, struct error *error)
{
    if (roots.length == 0)
        return true;
    if (!openssl_load(error))
        return false;
    prepare_client(inspector);
    if (add_roots(inspector->client_context, roots) == 0)
        return error_set(error, "--upstream-ca: a certificate in it is damaged");
    return true;
}

static bool set_up(struct inspector *inspector, const struct inspector_settings *settings,
                   const char *run, struct error *error)
{
    inspector->unparsed_roots = settings->roots;
    if (!add_extra_roots(inspector, settings->extra_roots, error))
        return false;
    if (settings->ca)
        inspector->ca = *settings->ca;
    if (settings->ca || !settings->intercepts)
        return true;
    return ca_generate(run, &inspector->generated_ca, error);
}

struct inspector *inspector_new(const struct inspector_settings *settings, const char *run,
                                struct error *error)
{
    struct inspector *inspector = memory_zeroed(sizeof *inspector);
    if (set_up(inspector, settings, run, error))
        return inspector;
    free(inspector);
    return NULL;
}

bool inspector_intercepts(const struct inspector *inspector)
{
    return inspector->ca.key || inspector->generated_ca.key.length > 0;
}

bool inspector_write_ca(const struct inspector *inspector, int fd)
{
    return ca_generate_write(&inspector->generated_ca, fd);
}

static bool expect_host(SSL *ssl, struct host *host)
{
    X509_VERIFY_PARAM *check = openssl.SSL_get0_param(ssl);
    if (host->is_address)
        return openssl.X509_VERIFY_PARAM_set1_ip_asc(check, host->text);
    openssl.X509_VERIFY_PARAM_set_hostflags(check, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    if (!openssl.X509_VERIFY_PARAM_set1_host(check, host->text, 0))
        return false;
    return openssl.SSL_set_tlsext_host_name(ssl, host->text);
}

struct tls_socket *inspector_connect(struct inspector *inspector, struct destination *destination,
                                     unsigned protocols, int fd)
{
    prepare_client(inspector);
    /* The system's roots are parsed on first use: that takes several times a run's start-up. */
    if (inspector->unparsed_roots.length > 0)
        add_roots(inspector->client_context, inspector->unparsed_roots);
    inspector->unparsed_roots.length = 0;

    SSL *ssl = memory_checked(openssl.SSL_new(inspector->client_context));
    const char *offer = PROTOCOLS[protocols];
    openssl_require(expect_host(ssl, &destination->host));
    openssl_require(openssl.SSL_set_alpn_protos(ssl, (const unsigned char *)offer,
                                                (unsigned)strlen(offer)) == 0);
    openssl_require(openssl.SSL_set_ex_data(ssl, SLOT_INSPECTOR, inspector));
    openssl_require(openssl.SSL_set_ex_data(ssl, SLOT_DESTINATION, destination));
    const struct host_cache_entry *entry = cache_entry_for(inspector, destination);
    if (entry->ticket) { /* use a copy: OpenSSL invalidates the ticket that it uses */
        SSL_SESSION *copy = openssl.SSL_SESSION_dup(entry->ticket);
        openssl.SSL_set_session(ssl, copy);
        openssl.SSL_SESSION_free(copy);
    }
    openssl.SSL_set_connect_state(ssl);
    return tls_socket_new(ssl, inspector->method, fd);
}

struct tls_socket *inspector_accept(struct inspector *inspector,
                                    const struct destination *destination,
                                    enum tls_protocol protocol, int fd)
{
    prepare_client(inspector);
    prepare_ca(inspector);
    struct host_cache_entry *entry = cache_entry_for(inspector, destination);
    if (!entry->certificate || ca_needs_renewal(entry->certificate)) {
        openssl.X509_free(entry->certificate);
        entry->certificate = ca_issue(&inspector->ca, &destination->host);
    }
    if (!inspector->server_contexts[protocol])
        inspector->server_contexts[protocol] = new_server_context(protocol);
    SSL *ssl = memory_checked(openssl.SSL_new(inspector->server_contexts[protocol]));
    openssl_require(openssl.SSL_use_certificate(ssl, entry->certificate));
    openssl_require(openssl.SSL_use_PrivateKey(ssl, inspector->ca.host_key));
    if (inspector->ca.chain)
        openssl_require(openssl.SSL_set1_chain(ssl, inspector->ca.chain));
    openssl.SSL_set_accept_state(ssl);
    return tls_socket_new(ssl, inspector->method, fd);
}

enum tls_protocol inspector_protocol(const struct tls_socket *tls)
{
    const unsigned char *name;
    unsigned length;
    openssl.SSL_get0_alpn_selected(tls->ssl, &name, &length);
    const struct reader selected = {(const char *)name, length};
    return reader_equals(selected, reader_of("h2")) ? TLS_HTTP2 : TLS_HTTP1;
}

const char *inspector_verify_error(const struct tls_socket *tls)
{
    const long result = openssl.SSL_get_verify_result(tls->ssl);
    return result == X509_V_OK ? NULL : openssl.X509_verify_cert_error_string(result);
}
