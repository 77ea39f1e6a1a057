/*
 * TLS interception. The proxy acts as the TLS server to the sandbox, with a certificate from the
 * run's CA, and as a TLS client to the real server, whose certificate it verifies. The requests in
 * between can then be checked.
 *
 * The rest of this folder:
 *
 *   ca          the run's certificate authority
 *   ca_generate makes that authority's key and certificate
 *   operator_ca loads and checks a gateway's certificate authority
 *   secrets     replaces placeholders in requests with secret values
 *   h2_relay    relays HTTP/2 streams between a client and a server
 *   h2_headers  stores the header fields of one HTTP/2 message
 *   nghttp2     loads libnghttp2 on demand
 */
#pragma once

#include "proxy/inspect/secrets.h"
#include "proxy/io/tls_socket.h"
#include "proxy/wire/tls.h"

enum { INSPECTOR_MAX_CONNECTIONS = 1024, INSPECTOR_CACHED_HOSTS = 64 };

/* The data that these fields point to must outlive the inspector. */
struct inspector_settings {
    bool intercepts;
    const struct secrets *secrets;
    struct reader roots;       /* PEM */
    struct reader extra_roots; /* PEM; every entry must be valid */
    const struct ca *ca;       /* a gateway's CA, or NULL to make one for the run */
};

struct inspector;

/*
 * Loads libraries, so call this before the proxy is confined. The inspector is never freed. Unless
 * it intercepts, it has no CA, and can only connect to servers. Its connections also need
 * openssl_load, which can wait until the CA has been written.
 */
struct inspector *inspector_new(const struct inspector_settings *settings, const char *run,
                                struct error *error);

bool inspector_intercepts(const struct inspector *inspector);

/* Writes the certificate that the sandbox has to trust. */
bool inspector_write_ca(const struct inspector *inspector, int fd);

/*
 * Starts TLS to a server. `protocols` is the mask of enum tls_protocol to offer by ALPN.
 * `destination` must outlive the returned socket.
 */
struct tls_socket *inspector_connect(struct inspector *inspector, struct destination *destination,
                                     unsigned protocols, int fd);

/* Starts TLS with a client, presenting a certificate for `destination`. */
struct tls_socket *inspector_accept(struct inspector *inspector,
                                    const struct destination *destination,
                                    enum tls_protocol protocol, int fd);

/* Returns the protocol that a finished handshake negotiated. */
enum tls_protocol inspector_protocol(const struct tls_socket *tls);

/* Returns why the server's certificate failed verification, or NULL. */
const char *inspector_verify_error(const struct tls_socket *tls);
