#include "proxy/io/tls_socket.h"

#include "common/memory.h"
#include "proxy/io/openssl.h"

#include <sys/socket.h>

enum { MAX_WRITE = 256 * 1024, RECORD_OVERHEAD = 1024 };

/* The end of the stream is hidden from OpenSSL, which would otherwise refuse to write as well. */
static int read_socket(BIO *bio, char *bytes, size_t size, size_t *count)
{
    struct tls_socket *tls = openssl.BIO_get_data(bio);
    openssl.BIO_clear_retry_flags(bio);
    if (tls->early.length > 0) {
        *count = size < tls->early.length ? size : tls->early.length;
        memcpy(bytes, buffer_bytes(&tls->early).data, *count);
        buffer_drop(&tls->early, *count);
        return 1;
    }
    const ssize_t result = recv(tls->fd, bytes, size, 0);
    *count = result > 0 ? (size_t)result : 0;
    if (result > 0)
        return 1;
    if (result == 0)
        tls->ended = tls->truncated = true;
    else if (errno == EAGAIN)
        tls->would_block = true;
    else
        tls->error = errno;
    openssl.BIO_set_retry_read(bio);
    return 0;
}

static int queue_records(BIO *bio, const char *bytes, size_t length, size_t *count)
{
    struct tls_socket *tls = openssl.BIO_get_data(bio);
    buffer_add(&tls->records, bytes, length);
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
    struct tls_socket *tls = memory_zeroed(sizeof *tls);
    tls->ssl = ssl;
    tls->fd = fd;
    BIO *bio = memory_checked(openssl.BIO_new(method));
    openssl.BIO_set_data(bio, tls);
    openssl.BIO_set_init(bio, 1);
    openssl.SSL_set_bio(ssl, bio, bio);
    return tls;
}

bool tls_socket_is_ready(const struct tls_socket *tls)
{
    return !tls->error_reason && openssl.SSL_is_init_finished(tls->ssl);
}

static void record_failure(struct tls_socket *tls)
{
    tls->error = EPROTO;
    tls->error_reason = openssl_error_reason();
    openssl.ERR_clear_error();
}

ssize_t tls_socket_read(struct tls_socket *tls, char *bytes, size_t size)
{
    size_t total = 0;
    tls->would_block = false;
    for (size_t count; total < size && !tls->would_block && !tls->ended && !tls->error;) {
        if (openssl.SSL_read_ex(tls->ssl, bytes + total, size - total, &count)) {
            total += count;
            continue;
        }
        const int outcome = openssl.SSL_get_error(tls->ssl, 0);
        if (outcome == SSL_ERROR_ZERO_RETURN)
            tls->ended = true;
        else if (outcome != SSL_ERROR_WANT_READ)
            record_failure(tls);
    }
    errno = tls->error ? tls->error : EAGAIN;
    return total > 0 || (tls->ended && !tls->error) ? (ssize_t)total : -1;
}

ssize_t tls_socket_write(struct tls_socket *tls, struct reader bytes)
{
    size_t count = bytes.length < MAX_WRITE ? bytes.length : MAX_WRITE;
    buffer_reserve(&tls->records, count + RECORD_OVERHEAD);
    if (!tls->error_reason) {
        if (openssl.SSL_write_ex(tls->ssl, bytes.data, count, &count))
            return (ssize_t)count;
        record_failure(tls);
    }
    errno = EPROTO;
    return -1;
}

void tls_socket_close(struct tls_socket *tls)
{
    if (!tls->closed && tls_socket_is_ready(tls)) {
        if (openssl.SSL_shutdown(tls->ssl) < 0)
            openssl.ERR_clear_error();
    }
    tls->closed = true;
}

void tls_socket_free(struct tls_socket *tls)
{
    if (!tls)
        return;
    /* Without this flag, SSL_free would invalidate the session ticket. */
    openssl.SSL_set_shutdown(tls->ssl, SSL_SENT_SHUTDOWN);
    openssl.SSL_free(tls->ssl);
    buffer_free(&tls->early);
    buffer_free(&tls->records);
    free(tls);
}
