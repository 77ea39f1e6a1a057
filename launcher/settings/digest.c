/* The EVP interface would load a provider first, which takes longer than the rest of our start. */
#define OPENSSL_SUPPRESS_DEPRECATED

#include "launcher/settings/digest.h"

#include <openssl/sha.h>
#include <stdio.h>

void digest_text(struct reader bytes, char out[DIGEST_TEXT_SIZE])
{
    SHA256_CTX hash;
    unsigned char digest[SHA256_DIGEST_LENGTH];
    SHA256_Init(&hash);
    SHA256_Update(&hash, bytes.data, bytes.length);
    SHA256_Final(digest, &hash);
    for (size_t i = 0; i < sizeof digest; i++)
        sprintf(out + 2 * i, "%02x", digest[i]);
}
