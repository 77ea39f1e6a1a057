#include "proxy/inspect/nghttp2.h"

#define FULL_NAME(name) "nghttp2_" #name,

struct nghttp2 nghttp2;

bool nghttp2_load(struct error *error)
{
    static const char *const NAMES[] = {NGHTTP2_FUNCTIONS(FULL_NAME) NULL};
    return library_load("libnghttp2.so.14", NAMES, &nghttp2, error);
}
