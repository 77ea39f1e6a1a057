/*
 * Finds the paths that patterns match. The walk starts at the patterns' bases, lists only folders
 * in which a pattern can still match, and follows no symlink. Patterns with the same base share one
 * pass.
 */
#pragma once

#include "launcher/util/path_pattern.h"

enum { WALK_MAX_ENTRIES = 2000000, WALK_MAX_DEPTH = 256 };

enum walk_kind {
    WALK_FILE, /* anything but a folder or a link */
    WALK_FOLDER,
    WALK_LINK,
    WALK_UNREADABLE, /* a folder that cannot be listed, and whose content a command might reach */
};

struct walk_match {
    size_t pattern; /* an index into walk.patterns */
    const char *path;
    enum walk_kind kind;
};

enum walk_reply {
    WALK_PRUNE,   /* do not search inside the match for this pattern */
    WALK_DESCEND, /* also search inside the match */
    WALK_FAIL,    /* the visitor has filled the error */
};

struct walk {
    const struct path_pattern *const *patterns; /* their bases are resolved, and need not exist */
    size_t count;
    size_t max_entries;
    enum walk_reply (*visit)(const struct walk_match *match, void *context, struct error *error);
    void *context;
};

/* Calls the visitor for each match. A failure sets `failed_pattern` to the index of its pattern. */
bool walk_run(const struct walk *walk, size_t *failed_pattern, struct error *error);
