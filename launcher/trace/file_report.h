/*
 * The exit summary of --trace files. Only the user sees it, so unlike the log it can leave out
 * what would have failed outside the sandbox too.
 */
#pragma once

#include "launcher/fs/layout.h"
#include "launcher/trace/files.h"

/* Appends lines that name the refused paths under the option that would allow them. */
void file_report_write(const struct files *files, const struct grants *grants,
                       const struct layout *layout, struct buffer *out);
