#include "proxy/wire/gzip.h"

#include "common/library.h"

#include <sys/param.h>
#define ZLIB_CONST
#include <zlib.h>

enum { OUTPUT_STEP = 16 * 1024, GZIP_WINDOW_BITS = 16 + MAX_WBITS };

#define ZLIB_FUNCTIONS(X) X(inflateInit2_) X(inflate) X(inflateEnd)

static struct {
    ZLIB_FUNCTIONS(LIBRARY_POINTER)
} zlib;

bool gzip_load(struct error *error)
{
    static const char *const NAMES[] = {ZLIB_FUNCTIONS(LIBRARY_NAME) NULL};
    return library_load("libz.so.1", NAMES, &zlib, error);
}

enum parse_result gzip_decompress(struct reader bytes, size_t limit, struct buffer *out)
{
    z_stream stream = {.next_in = (const Bytef *)bytes.data, .avail_in = (uInt)bytes.length};
    if (!zlib.inflateEnd)
        return PARSE_INVALID;
    if (zlib.inflateInit2_(&stream, GZIP_WINDOW_BITS, ZLIB_VERSION, sizeof stream) != Z_OK)
        return PARSE_INVALID;
    int status = Z_OK;
    while (status == Z_OK && stream.total_out < limit) {
        const size_t room = MIN(OUTPUT_STEP, limit - stream.total_out);
        stream.next_out = (Bytef *)buffer_reserve(out, room);
        stream.avail_out = (uInt)room;
        status = zlib.inflate(&stream, Z_NO_FLUSH);
        out->length += room - stream.avail_out;
    }
    zlib.inflateEnd(&stream);
    /* Some servers go on to a second member, and others stop. */
    if (status == Z_STREAM_END)
        return stream.avail_in == 0 ? PARSE_DONE : PARSE_INVALID;
    return status == Z_OK || status == Z_BUF_ERROR ? PARSE_INCOMPLETE : PARSE_INVALID;
}
