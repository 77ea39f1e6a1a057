/* SHA-256 in hexadecimal. */
#pragma once

#include "common/reader.h"

enum { DIGEST_TEXT_SIZE = 65 };

void digest_text(struct reader bytes, char out[DIGEST_TEXT_SIZE]);

/* A short file name for a path, which people can recognise and no other path shares. */
char *digest_name(const char *path);
