/* Converts the paths and patterns in srt's and Claude Code's settings to values of our keys. */
#pragma once

#include "common/memory.h"

enum import_syntax {
    IMPORT_FOLDER, /* additionalDirectories: a plain path */
    IMPORT_GLOB,   /* the sandbox's lists: anchored, and the backslash is an ordinary character */
    IMPORT_RULE,   /* Read(...) and Edit(...): gitignore, where // is the root */
};

struct import_path {
    enum import_syntax syntax;
    const char *text;
    bool denies;       /* the path becomes a `hide` or `readonly`, which take patterns */
    bool is_user_wide; /* from ~/.claude/settings.json, where some paths start at ~/.claude */
};

/* Appends the equivalent values in our syntax. Fails, with the reason, if there are none. */
bool import_paths_convert(const struct import_path *path, struct strings *out, struct error *error);

/* Tells whether `denied` matches `granted` or one of its parents. Both are converted values. */
bool import_paths_cover(const char *denied, const char *granted);
