/* Appends a record to a log file, so that the record starts on a line of its own. */
#pragma once

#include "common/reader.h"

enum append_result {
    APPEND_DONE,
    APPEND_NO_NEWLINE, /* the record is complete, but the disk had no room for the newline */
    APPEND_FAILED,     /* errno has the cause; part of the line may be in the file */
};

/* Appends to a file that is known to end in a newline, and that has no other writer. */
enum append_result append_line(int fd, struct reader line);

/*
 * Appends to a file in which any writer may leave half a line, at any moment. `fd` must be
 * readable.
 */
enum append_result append_line_checked(int fd, struct reader line);
