/* Decompresses the start of a gzip body, with zlib, which only a run that inspects loads. */
#pragma once

#include "common/buffer.h"

bool gzip_load(struct error *error);

/*
 * Appends at most `limit` decompressed bytes to `out`. The result is done only if `bytes` is
 * exactly one gzip member, and is invalid without gzip_load.
 */
enum parse_result gzip_decompress(struct reader bytes, size_t limit, struct buffer *out);
