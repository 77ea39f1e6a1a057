/* What a run needs to open TLS: it poses as the server to the sandbox, and verifies the real one.
 */
#pragma once

#include "proxy/inspect/ca_scope.h"
#include "proxy/io/tls_socket.h"
#include "proxy/wire/tls.h"

enum { INSPECTOR_MAX_CONNECTIONS = 1024, INSPECTOR_CACHED_HOSTS = 64 };

/* Everything here must outlast the inspector. */
struct inspector_settings {
    const struct ca_scope *scope;
    const struct secrets *secrets;
    struct reader roots;       /* PEM */
    struct reader extra_roots; /* PEM, of which every entry must be sound */
};

struct inspector;

/* Loads libraries, so it must come before the proxy is confined. It lasts as long as the process.
 */
struct inspector *inspector_new(const struct inspector_settings *settings, const char *run,
                                struct error *error);

/* Writes the certificate that the sandbox has to trust. */
bool inspector_write_ca(const struct inspector *inspector, int fd);

/* Starts TLS to a server, offering these of enum tls_protocol. `destination` must outlast it. */
struct tls_socket *inspector_connect(struct inspector *inspector, struct destination *destination,
                                     unsigned protocols, int fd);

/* Starts TLS with a client, in the name of `destination`. */
struct tls_socket *inspector_accept(struct inspector *inspector,
                                    const struct destination *destination,
                                    enum tls_protocol protocol, int fd);

/* What a session that is ready speaks. */
enum tls_protocol inspector_protocol(const struct tls_socket *tls);

/* What is wrong with the server's certificate, or NULL. */
const char *inspector_verify_error(const struct tls_socket *tls);
