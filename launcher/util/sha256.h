/* SHA-256 in hexadecimal. */
#pragma once

#include "common/reader.h"

enum { SHA256_HEX_SIZE = 65 };

void sha256_hex(struct reader bytes, char out[SHA256_HEX_SIZE]);

/* Returns a short, recognisable file name that is unique to `path`, for the caller to free. */
char *sha256_file_name(const char *path);
