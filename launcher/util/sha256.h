/* SHA-256 in hexadecimal. */
#pragma once

#include "common/reader.h"

enum { SHA256_HEX_SIZE = 65 };

void sha256_hex(struct reader bytes, char out[SHA256_HEX_SIZE]);

/* A short file name for a path, which people can recognise and no other path shares. */
char *sha256_file_name(const char *path);
