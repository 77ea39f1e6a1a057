/* Prints a file in git's binary patch format, which is exact and yet plain ASCII. */
#pragma once

#include "common/reader.h"

/* Prints the line "literal SIZE", the encoded content and an empty line. */
void binary_patch_print(struct reader content);
