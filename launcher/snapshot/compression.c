#include "launcher/snapshot/compression.h"

#include "common/library.h"
#include "common/memory.h"

#include <zstd.h>

#define FUNCTIONS(X)     \
    X(ZSTD_isError)      \
    X(ZSTD_createCCtx)   \
    X(ZSTD_freeCCtx)     \
    X(ZSTD_compressCCtx) \
    X(ZSTD_compressBound) X(ZSTD_createDCtx) X(ZSTD_freeDCtx) X(ZSTD_decompressDCtx)

static struct {
    FUNCTIONS(LIBRARY_POINTER)
} zstd;

/* The user waits for the first snapshot, so speed counts for more than size. */
enum { LEVEL = -5 };

struct idle_codec {
    ZSTD_CCtx *packer;
    ZSTD_DCtx *unpacker;
    struct idle_codec *next;
};

bool compression_load(struct compression *out, struct error *error)
{
    static const char *const NAMES[] = {FUNCTIONS(LIBRARY_NAME) NULL};
    *out = (struct compression){.mutex = PTHREAD_MUTEX_INITIALIZER};
    return library_load("libzstd.so.1", NAMES, &zstd, error);
}

static struct idle_codec *borrow(struct compression *compression)
{
    pthread_mutex_lock(&compression->mutex);
    struct idle_codec *codec = compression->idle;
    if (codec)
        compression->idle = codec->next;
    pthread_mutex_unlock(&compression->mutex);
    if (codec)
        return codec;
    codec = memory_zeroed(sizeof *codec);
    codec->packer = memory_checked(zstd.ZSTD_createCCtx());
    codec->unpacker = memory_checked(zstd.ZSTD_createDCtx());
    return codec;
}

static void give_back(struct compression *compression, struct idle_codec *codec)
{
    pthread_mutex_lock(&compression->mutex);
    codec->next = compression->idle;
    compression->idle = codec;
    pthread_mutex_unlock(&compression->mutex);
}

void compression_pack(struct compression *compression, struct reader bytes, struct buffer *out)
{
    const size_t room = zstd.ZSTD_compressBound(bytes.length);
    struct idle_codec *codec = borrow(compression);
    const size_t length = zstd.ZSTD_compressCCtx(codec->packer, buffer_reserve(out, room), room,
                                                 bytes.data, bytes.length, LEVEL);
    give_back(compression, codec);
    if (zstd.ZSTD_isError(length))
        error_fatal("out of memory"); /* With enough room, zstd can fail in no other way. */
    out->length += length;
}

bool compression_unpack(struct compression *compression, struct reader frame, size_t size,
                        struct buffer *out)
{
    struct idle_codec *codec = borrow(compression);
    const size_t length = zstd.ZSTD_decompressDCtx(codec->unpacker, buffer_reserve(out, size + 1),
                                                   size, frame.data, frame.length);
    give_back(compression, codec);
    if (length != size)
        return false;
    out->length += length;
    return true;
}

void compression_free(struct compression *compression)
{
    while (compression->idle) {
        struct idle_codec *codec = compression->idle;
        compression->idle = codec->next;
        zstd.ZSTD_freeCCtx(codec->packer);
        zstd.ZSTD_freeDCtx(codec->unpacker);
        free(codec);
    }
}
