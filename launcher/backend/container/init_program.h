/* The executable that is built from init_main.c. */
#pragma once

#include "common/reader.h"

struct reader init_program_bytes(void);
