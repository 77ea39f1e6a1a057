/* Reads git's config files, as far as sbx-net needs to. The file may be the command's work. */
#pragma once

/* `key` is SECTION.NAME in lower case, without any subsection. */
typedef void git_config_visitor(const char *key, const char *value, void *context);

/* Visits each key of one file. What git would not accept is skipped. */
void git_config_visit(const char *path, git_config_visitor *visit, void *context);
