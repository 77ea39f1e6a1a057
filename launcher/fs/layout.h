/* Plans what the command sees of the file system, from the grants and our defaults. */
#pragma once

#include "launcher/fs/grants.h"
#include "launcher/fs/readonly.h"

struct layout {
    struct mount_plan plan;
    struct fixed_files fixed;
    struct strings variables; /* for the command, so that tools find what was put there for them */
    struct strings watched;   /* paths that should not change, even those that cannot be locked */
    bool sets_push_default;   /* git's config has a push.default other than git's own */
};

#define AUTO_LAYOUT __attribute__((cleanup(layout_free)))

/* `out` must be empty but for `fixed`. */
bool layout_plan(const struct grants *grants, struct layout *out, struct error *error);

void layout_free(struct layout *layout);
