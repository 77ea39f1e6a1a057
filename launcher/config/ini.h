/* Parses settings files: config.ini, profiles, .sbx-net.ini and policy.ini. */
#pragma once

#include "common/buffer.h"
#include "launcher/config/settings.h"

enum { INI_MAX_SIZE = 1024 * 1024 };

/* Reads a settings file. After a failure, errno is ENOENT exactly when there is no such file. */
bool ini_read(const char *path, struct buffer *text, struct error *error);

/* Adds a line to the settings for each key. An error names the source, the line and the cause. */
bool ini_add_text(struct settings *settings, struct reader text, enum layer layer,
                  const char *source, struct error *error);
