/* Converts the paths and patterns in srt's and Claude Code's settings to values of our keys. */
#pragma once

#include "common/memory.h"

enum foreign_syntax {
    FOREIGN_FOLDER, /* additionalDirectories: a plain path */
    FOREIGN_GLOB,   /* the sandbox's lists: anchored, and the backslash is an ordinary character */
    FOREIGN_RULE,   /* Read(...) and Edit(...): gitignore, where // is the root */
};

struct foreign_path {
    enum foreign_syntax syntax;
    const char *text;
    bool denies;       /* it becomes `hide` or `readonly`, which take patterns */
    bool is_user_wide; /* it is from ~/.claude/settings.json, where some paths start at ~/.claude */
};

/* Appends the values that mean the same here. Fails, saying why, if there are none. */
bool foreign_paths_convert(const struct foreign_path *path, struct strings *out,
                           struct error *error);

/* Tells whether one converted value covers another, or a folder above it. */
bool foreign_paths_cover(const char *denied, const char *granted);
