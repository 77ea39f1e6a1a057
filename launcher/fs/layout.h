/* Plans what the command sees of the file system, from the grants and our defaults. */
#pragma once

#include "launcher/fs/grants.h"
#include "launcher/fs/readonly.h"

struct view {
    struct plan plan;
    struct fixed_files fixed;
    struct strings variables; /* for the command, so that tools find what was put there for them */
    struct strings watched;   /* paths that should not change, even those that cannot be locked */
};

#define AUTO_VIEW __attribute__((cleanup(view_free)))

/*
 * `out` must be empty but for `fixed`. `mask_sockets` is for a Landlock that cannot keep the
 * command from socket files.
 */
bool view_plan(const struct grants *grants, bool mask_sockets, struct view *out,
               struct error *error);

void view_free(struct view *view);
