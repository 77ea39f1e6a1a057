/* Reads allowlist files, and splits them into lines. */
#pragma once

#include "allowlist/policy.h"
#include "common/buffer.h"

enum { FILE_MAX_SIZE = 32 * 1024 * 1024 };

/* Reads a whole allowlist. On failure, errno is ENOENT exactly when there is no such file. */
bool file_read(const char *path, struct buffer *text, struct error *error);

/* Takes the next line, without its ending: LF, CRLF or CR. */
struct reader file_next_line(struct reader *text);

/* Returns the ending of the first line, or LF if there is none. */
const char *file_line_ending(struct reader text);

/* Parses one line and adds its rule. An error names the source, the line and the cause. */
bool file_add_line(struct policy *policy, struct reader line, const char *source, unsigned number,
                   struct error *error);

/* Adds every line, and fails at the first bad one. */
bool file_add_text(struct policy *policy, struct reader text, const char *source,
                   struct error *error);
