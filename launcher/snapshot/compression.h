/* Compresses with zstd, which is loaded on demand. Several threads may share one of these. */
#pragma once

#include "common/buffer.h"

#include <pthread.h>

struct compression {
    pthread_mutex_t mutex;
    struct idle_codec
        *idle; /* zstd's contexts are reused, as making one costs more than a small file */
};

bool compression_load(struct compression *out, struct error *error);

/* Appends `bytes` as one zstd frame. */
void compression_pack(struct compression *compression, struct reader bytes, struct buffer *out);

/* Appends the content of a frame. Fails unless the content has exactly `size` bytes. */
bool compression_unpack(struct compression *compression, struct reader frame, size_t size,
                        struct buffer *out);

void compression_free(struct compression *compression);
