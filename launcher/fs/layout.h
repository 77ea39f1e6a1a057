/* Plans what the command sees of the file system, from the grants and our defaults. */
#pragma once

#include "launcher/fs/grants.h"
#include "launcher/fs/readonly.h"

struct view {
    struct plan plan;
    struct fixed_files fixed;
    struct strings variables; /* for the command, so that tools find what was put there for them */
    struct strings watched;   /* paths that should not change, even those that cannot be locked */
    bool sets_push_default;   /* git's config has a push.default other than git's own */
};

#define AUTO_VIEW __attribute__((cleanup(view_free)))

/* `out` must be empty but for `fixed`. */
bool view_plan(const struct grants *grants, struct view *out, struct error *error);

void view_free(struct view *view);
