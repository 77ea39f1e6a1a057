#include "common/hash.h"

#include <criterion/criterion.h>
#include <nettle/base16.h>
#include <string.h>

/* The digests of "abc" are the examples of FIPS 180. */
static const char *const DIGESTS[] = {
    [HASH_SHA1] = "a9993e364706816aba3e25717850c26c9cd0d89d",
    [HASH_SHA256] = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
};

static void assert_digest(enum hash_algorithm algorithm, const uint8_t *digest)
{
    char hex[BASE16_ENCODE_LENGTH(SHA256_DIGEST_SIZE) + 1] = {0};
    base16_encode_update(hex, hash_digest_size(algorithm), digest);
    cr_assert_str_eq(hex, DIGESTS[algorithm]);
    cr_assert_eq(digest[hash_digest_size(algorithm)], 0, "the byte after the digest was written");
}

Test(hash, gives_the_standard_digest_in_one_piece_or_several)
{
    for (enum hash_algorithm algorithm = HASH_SHA1; algorithm <= HASH_SHA256; algorithm++) {
        uint8_t digest[SHA256_DIGEST_SIZE + 1] = {0};
        hash_bytes(algorithm, "abc", 3, digest);
        assert_digest(algorithm, digest);

        memset(digest, 0, sizeof digest);
        struct hash hash = hash_start(algorithm);
        hash_add(&hash, "a", 1);
        hash_add(&hash, NULL, 0);
        hash_add(&hash, "bc", 2);
        hash_finish(&hash, digest);
        assert_digest(algorithm, digest);
    }
}
