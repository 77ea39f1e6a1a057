#include "launcher/util/sha256.h"

#include "common/hash.h"
#include "common/memory.h"

#include <nettle/base16.h>

void sha256_hex(struct reader bytes, char out[SHA256_HEX_SIZE])
{
    uint8_t digest[SHA256_DIGEST_SIZE];
    hash_bytes(HASH_SHA256, bytes.data, bytes.length, digest);
    base16_encode_update(out, sizeof digest, digest);
    out[SHA256_HEX_SIZE - 1] = '\0';
}

char *sha256_file_name(const char *path)
{
    char hash[SHA256_HEX_SIZE];
    sha256_hex(reader_of(path), hash);
    const char *name = basename(path);
    return memory_format("%.64s-%.16s", name + strspn(name, "."), hash);
}
