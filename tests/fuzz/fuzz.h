/* What the fuzz targets share. Each checks more than memory safety: see its REQUIREs. */
#pragma once

#include "common/buffer.h"
#include "common/memory.h"

#include <fcntl.h>
#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define FUZZ(input)                                              \
    static void run_target(struct reader input);                 \
    int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) \
    {                                                            \
        run_target((struct reader){(const char *)data, size});   \
        return 0;                                                \
    }                                                            \
    static void run_target(struct reader input)

#define REQUIRE(condition) \
    ((condition)           \
         ? (void)0         \
         : (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition), abort()))

/* A file that holds these bytes. */
static inline int fuzz_file(struct reader bytes)
{
    const int fd = memfd_create("input", MFD_CLOEXEC);
    REQUIRE(pwrite(fd, bytes.data, bytes.length, 0) == (ssize_t)bytes.length);
    return fd;
}

/* Tells whether text is free of what could steer a terminal. */
static inline bool fuzz_is_harmless(struct reader text)
{
    for (uint8_t c; reader_u8(&text, &c);) {
        if ((c < ' ' && c != '\n') || c == 0x7f)
            return false;
    }
    return true;
}

/* Until fuzz_release, what is printed on this stream is collected. */
struct capture {
    FILE **stream;
    FILE *original;
    char *text;
    size_t length;
};

static inline void fuzz_capture(struct capture *capture, FILE **stream)
{
    *capture = (struct capture){stream, *stream, NULL, 0};
    *stream = open_memstream(&capture->text, &capture->length);
}

static inline void fuzz_release(struct capture *capture)
{
    fclose(*capture->stream);
    *capture->stream = capture->original;
    REQUIRE(fuzz_is_harmless((struct reader){capture->text, capture->length}));
    free(capture->text);
}
