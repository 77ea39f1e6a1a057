#include "common/hash.h"

#include <nettle/version.h>

/* Nettle 4 dropped the argument for the digest's length. */
#if NETTLE_VERSION_MAJOR >= 4
#define DIGEST(function, context, size, digest) function(context, digest)
#else
#define DIGEST(function, context, size, digest) function(context, size, digest)
#endif

size_t hash_digest_size(enum hash_algorithm algorithm)
{
    return algorithm == HASH_SHA1 ? SHA1_DIGEST_SIZE : SHA256_DIGEST_SIZE;
}

struct hash hash_start(enum hash_algorithm algorithm)
{
    struct hash hash = {.algorithm = algorithm};
    if (algorithm == HASH_SHA1)
        sha1_init(&hash.sha1);
    else
        sha256_init(&hash.sha256);
    return hash;
}

void hash_add(struct hash *hash, const void *data, size_t length)
{
    if (length == 0)
        return;
    if (hash->algorithm == HASH_SHA1)
        sha1_update(&hash->sha1, length, data);
    else
        sha256_update(&hash->sha256, length, data);
}

void hash_finish(struct hash *hash, uint8_t *digest)
{
    if (hash->algorithm == HASH_SHA1)
        DIGEST(sha1_digest, &hash->sha1, SHA1_DIGEST_SIZE, digest);
    else
        DIGEST(sha256_digest, &hash->sha256, SHA256_DIGEST_SIZE, digest);
}

void hash_bytes(enum hash_algorithm algorithm, const void *data, size_t length, uint8_t *digest)
{
    struct hash hash = hash_start(algorithm);
    hash_add(&hash, data, length);
    hash_finish(&hash, digest);
}
