/* File descriptors: those that a child process inherits, whole writes, and opening hostile paths.
 */
#pragma once

#include "common/reader.h"

#include <stddef.h>
#include <sys/stat.h>

/* Closes every descriptor from 3 up, except those in `keep`. A failure ends the process. */
void fd_close_others(const int *keep, size_t count);

/* The names of the standard streams in messages, by descriptor number. */
static const char *const FD_STREAM_NAMES[] = {"standard input", "standard output",
                                              "standard error"};

/* Writes all of `content`. Sets errno on failure. */
bool fd_write_all(int fd, struct reader content);

/* Opens a path, and fails with ELOOP if any part of it is a link. */
int fd_open_without_links(int folder, const char *path, int flags);

/* Like fd_open_without_links(), and fails with EXDEV at a mount point. */
int fd_open_in_mount(int folder, const char *path, int flags);

/*
 * Like fd_open_in_mount(), for reading a regular file. Anything else fails with EINVAL without
 * being opened, as opening a FIFO or a device has effects of its own.
 */
int fd_open_regular(int folder, const char *name, struct stat *status);
