/*
 * Copies sbx-net with the host's loader and libraries, to run in an image with another libc, or
 * none. Unlike a mount of the host's files, a copy can get a container's SELinux label.
 */
#pragma once

#include "common/error.h"

/* The copy is started as: FOLDER/ld.so --library-path FOLDER FOLDER/NAME */
#define PROGRAM_COPY_LOADER "ld.so"

bool program_copy_make(const char *folder, const char *name, struct error *error);
