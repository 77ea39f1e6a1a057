/* SHA-1 and SHA-256, by Nettle 3 or Nettle 4, whose calls differ. */
#pragma once

#include <nettle/sha1.h>
#include <nettle/sha2.h>
#include <stddef.h>
#include <stdint.h>

enum hash_algorithm { HASH_SHA1, HASH_SHA256 };

struct hash {
    enum hash_algorithm algorithm;
    union {
        struct sha1_ctx sha1;
        struct sha256_ctx sha256;
    };
};

/* Returns SHA1_DIGEST_SIZE or SHA256_DIGEST_SIZE. */
size_t hash_digest_size(enum hash_algorithm algorithm);

struct hash hash_start(enum hash_algorithm algorithm);

/* `data` may be NULL if `length` is 0. */
void hash_add(struct hash *hash, const void *data, size_t length);

/* Writes the whole digest, of hash_digest_size() bytes. */
void hash_finish(struct hash *hash, uint8_t *digest);

/* Does the three steps above for data that is in one piece. */
void hash_bytes(enum hash_algorithm algorithm, const void *data, size_t length, uint8_t *digest);
