/* File descriptors: those that a child process inherits, and whole writes. */
#pragma once

#include "common/reader.h"

#include <stddef.h>

/* Closes every descriptor from 3 up, except those in `keep`. A failure ends the process. */
void fd_close_others(const int *keep, size_t count);

/* The names of the standard streams in messages, by descriptor number. */
static const char *const FD_STREAM_NAMES[] = {"standard input", "standard output",
                                              "standard error"};

/* Writes all of `content`. Sets errno on failure. */
bool fd_write_all(int fd, struct reader content);
