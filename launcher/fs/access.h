/* What the command can do with a path of the host's, and why. */
#pragma once

#include "launcher/fs/layout.h"

enum access_kind { ACCESS_WRITABLE, ACCESS_READ_ONLY, ACCESS_REPLACED, ACCESS_HIDDEN };

struct path_access {
    enum access_kind kind;
    struct error why;
    struct error remedy; /* an option, or empty */
    const char *pattern; /* the one that `why` names, or NULL */
};

/* With enforcement off, the grants and the view need not be planned. */
struct path_access access_of(const struct grants *grants, const struct layout *layout,
                             const struct path *path);
