/* What the command can do with a path of the host's, and why. */
#pragma once

#include "launcher/fs/layout.h"

enum reach_kind { REACH_WRITABLE, REACH_READ_ONLY, REACH_REPLACED, REACH_HIDDEN };

struct reach {
    enum reach_kind kind;
    struct error why;
    struct error remedy; /* an option, or empty */
    const char *pattern; /* the one that `why` names, or NULL */
};

/* With enforcement off, the grants and the view need not be planned. */
struct reach reach_of(const struct grants *grants, const struct view *view,
                      const struct path *path);
