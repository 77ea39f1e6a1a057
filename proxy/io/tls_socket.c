#include "proxy/io/tls_socket.h"

#include "common/memory.h"
#include "proxy/io/openssl.h"

#include <sys/socket.h>

enum { MAX_WRITE = 256 * 1024, RECORD_OVERHEAD = 1024 };

/* OpenSSL never hears of the socket's end, since it would then refuse to write as well. */
static int read_socket(BIO *bio, char *bytes, size_t size, size_t *count)
{
    struct tls_socket *session = openssl.BIO_get_data(bio);
    openssl.BIO_clear_retry_flags(bio);
    if (session->early.length > 0) {
        *count = size < session->early.length ? size : session->early.length;
        memcpy(bytes, buffer_bytes(&session->early).data, *count);
        buffer_drop(&session->early, *count);
        return 1;
    }
    const ssize_t result = recv(session->fd, bytes, size, 0);
    *count = result > 0 ? (size_t)result : 0;
    if (result > 0)
        return 1;
    if (result == 0)
        session->ended = session->truncated = true;
    else if (errno == EAGAIN)
        session->dry = true;
    else
        session->error = errno;
    openssl.BIO_set_retry_read(bio);
    return 0;
}

static int queue_records(BIO *bio, const char *bytes, size_t length, size_t *count)
{
    struct tls_socket *session = openssl.BIO_get_data(bio);
    buffer_add(&session->records, bytes, length);
    *count = length;
    return 1;
}

static long control(BIO *bio, int command, long number, void *pointer)
{
    (void)bio;
    (void)number;
    (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

BIO_METHOD *tls_socket_new_method(void)
{
    BIO_METHOD *method = memory_checked(openssl.BIO_meth_new(BIO_TYPE_SOURCE_SINK, "session"));
    openssl.BIO_meth_set_read_ex(method, read_socket);
    openssl.BIO_meth_set_write_ex(method, queue_records);
    openssl.BIO_meth_set_ctrl(method, control);
    return method;
}

struct tls_socket *tls_socket_new(SSL *ssl, const BIO_METHOD *method, int fd)
{
    struct tls_socket *session = memory_zeroed(sizeof *session);
    session->ssl = ssl;
    session->fd = fd;
    BIO *bio = memory_checked(openssl.BIO_new(method));
    openssl.BIO_set_data(bio, session);
    openssl.BIO_set_init(bio, 1);
    openssl.SSL_set_bio(ssl, bio, bio);
    return session;
}

bool tls_socket_is_ready(const struct tls_socket *session)
{
    return !session->problem && openssl.SSL_is_init_finished(session->ssl);
}

static void note_failure(struct tls_socket *session)
{
    session->error = EPROTO;
    session->problem = openssl_problem();
    openssl.ERR_clear_error();
}

ssize_t tls_socket_read(struct tls_socket *session, char *bytes, size_t size)
{
    size_t total = 0;
    session->dry = false;
    for (size_t count; total < size && !session->dry && !session->ended && !session->error;) {
        if (openssl.SSL_read_ex(session->ssl, bytes + total, size - total, &count)) {
            total += count;
            continue;
        }
        const int outcome = openssl.SSL_get_error(session->ssl, 0);
        if (outcome == SSL_ERROR_ZERO_RETURN)
            session->ended = true;
        else if (outcome != SSL_ERROR_WANT_READ)
            note_failure(session);
    }
    errno = session->error ? session->error : EAGAIN;
    return total > 0 || (session->ended && !session->error) ? (ssize_t)total : -1;
}

ssize_t tls_socket_write(struct tls_socket *session, struct reader bytes)
{
    size_t count = bytes.length < MAX_WRITE ? bytes.length : MAX_WRITE;
    buffer_reserve(&session->records, count + RECORD_OVERHEAD);
    if (!session->problem && openssl.SSL_write_ex(session->ssl, bytes.data, count, &count))
        return (ssize_t)count;
    if (!session->problem)
        note_failure(session);
    errno = EPROTO;
    return -1;
}

void tls_socket_close(struct tls_socket *session)
{
    if (!session->closed && tls_socket_is_ready(session) && openssl.SSL_shutdown(session->ssl) < 0)
        openssl.ERR_clear_error();
    session->closed = true;
}

void tls_socket_free(struct tls_socket *session)
{
    if (!session)
        return;
    openssl.SSL_set_shutdown(session->ssl, SSL_SENT_SHUTDOWN); /* or its ticket would be void */
    openssl.SSL_free(session->ssl);
    buffer_free(&session->early);
    buffer_free(&session->records);
    free(session);
}
