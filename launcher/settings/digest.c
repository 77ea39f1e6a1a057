/* The EVP interface would load a provider first, which takes longer than the rest of our start. */
#define OPENSSL_SUPPRESS_DEPRECATED

#include "launcher/settings/digest.h"

#include "common/memory.h"

#include <openssl/sha.h>

void digest_text(struct reader bytes, char out[DIGEST_TEXT_SIZE])
{
    SHA256_CTX hash;
    unsigned char digest[SHA256_DIGEST_LENGTH];
    SHA256_Init(&hash);
    SHA256_Update(&hash, bytes.data, bytes.length);
    SHA256_Final(digest, &hash);
    for (size_t i = 0; i < sizeof digest; i++) {
        *out++ = "0123456789abcdef"[digest[i] >> 4];
        *out++ = "0123456789abcdef"[digest[i] & 0xf];
    }
    *out = '\0';
}

char *digest_name(const char *path)
{
    char hash[DIGEST_TEXT_SIZE];
    digest_text(reader_of(path), hash);
    const char *name = basename(path);
    return memory_format("%.64s-%.16s", name + strspn(name, "."), hash);
}
