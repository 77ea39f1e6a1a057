#include "launcher/util/sha256.h"

#include "common/memory.h"

#include <nettle/base16.h>
#include <nettle/sha2.h>

void digest_text(struct reader bytes, char out[DIGEST_TEXT_SIZE])
{
    struct sha256_ctx hash;
    uint8_t digest[SHA256_DIGEST_SIZE];
    sha256_init(&hash);
    sha256_update(&hash, bytes.length, (const uint8_t *)bytes.data);
    sha256_digest(&hash, sizeof digest, digest);
    base16_encode_update(out, sizeof digest, digest);
    out[DIGEST_TEXT_SIZE - 1] = '\0';
}

char *digest_name(const char *path)
{
    char hash[DIGEST_TEXT_SIZE];
    digest_text(reader_of(path), hash);
    const char *name = basename(path);
    return memory_format("%.64s-%.16s", name + strspn(name, "."), hash);
}
