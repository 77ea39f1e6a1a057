/* Parses git's config files, as far as sbx-net needs. A sandboxed command may have written them. */
#pragma once

/* `key` is SECTION.NAME in lower case, without any subsection. */
typedef void git_config_visitor(const char *key, const char *value, void *context);

/* Calls `visit` for each key of one file. Lines that git would reject are skipped. */
void git_config_visit(const char *path, git_config_visitor *visit, void *context);
