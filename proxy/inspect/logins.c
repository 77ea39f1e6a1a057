#include "proxy/inspect/logins.h"

#include "common/hash.h"
#include "common/memory.h"

#include <nettle/base16.h>
#include <sys/param.h>
#include <sys/stat.h>

enum { LINE_SIZE = BASE16_ENCODE_LENGTH(SHA256_DIGEST_SIZE) + 1, MAX_KEPT = 4096 * LINE_SIZE };

static void format_line(struct reader token, char line[LINE_SIZE])
{
    uint8_t digest[SHA256_DIGEST_SIZE];
    hash_bytes(HASH_SHA256, token.data, token.length, digest);
    base16_encode_update(line, sizeof digest, digest);
    line[LINE_SIZE - 1] = '\n';
}

static void drop_oldest(struct logins *logins)
{
    if (logins->hashes.length > MAX_KEPT)
        buffer_drop(&logins->hashes, logins->hashes.length - MAX_KEPT);
}

static void read_new_lines(struct logins *logins)
{
    struct stat status;
    if (fstat(logins->fd, &status) < 0)
        return;
    if (status.st_size <= logins->offset)
        return;
    const off_t start = MAX(logins->offset, status.st_size - MAX_KEPT);
    const size_t size = (size_t)(status.st_size - start);
    const ssize_t count = pread(logins->fd, buffer_reserve(&logins->hashes, size), size, start);
    if (count <= 0)
        return;
    logins->hashes.length += (size_t)count;
    logins->offset = start + count;
    drop_oldest(logins);
}

static bool has_line(const struct logins *logins, const char line[LINE_SIZE])
{
    const struct reader hashes = buffer_bytes(&logins->hashes);
    return memmem(hashes.data, hashes.length, line, LINE_SIZE) != NULL;
}

bool logins_have(struct logins *logins, struct reader token)
{
    char line[LINE_SIZE];
    format_line(token, line);
    if (has_line(logins, line))
        return true;
    read_new_lines(logins);
    return has_line(logins, line);
}

bool logins_add(struct logins *logins, struct reader token)
{
    char line[LINE_SIZE];
    format_line(token, line);
    if (write(logins->fd, line, sizeof line) == sizeof line)
        return true;
    buffer_add(&logins->hashes, line, sizeof line);
    drop_oldest(logins);
    return false;
}

void logins_free(struct logins *logins)
{
    if (!logins)
        return;
    memory_auto_close(&logins->fd);
    buffer_free(&logins->hashes);
    free(logins);
}
