/* Describes the change of a git folder as what happened: branches moved, commits made, and so on.
 */
#pragma once

#include "launcher/snapshot/compare.h"

struct git_event {
    const char *kind;   /* a word for JSON, such as "branch" or "stash" */
    const char *action; /* likewise, such as "created" or "dropped" */
    char *folder;       /* a submodule's or worktree's folder below the git folder, or NULL */
    char *name;         /* of a ref or file, or the subject of a commit or stash; or NULL */
    char *old;          /* an object id or "ref: NAME", or NULL */
    char *new;
    uint64_t count; /* of the things that the event sums up, or 0 */
    char *text;     /* one line that says all this, and is safe for a terminal */
};

struct git_events {
    struct git_event *items;
    size_t count;
};

#define AUTO_GIT_EVENTS __attribute__((cleanup(git_events_free)))

/*
 * Lists the events of one of a comparison's `git_folders`. The list is empty if nothing of note
 * happened, as after `git status`. Reads only the store, and runs nothing.
 */
bool git_events_list(struct store *store, const struct difference *folder, struct git_events *out,
                     struct error *error);

void git_events_free(struct git_events *events);
