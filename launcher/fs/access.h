/* Explains what the command can do with a host path, and why. */
#pragma once

#include "launcher/fs/layout.h"

enum access_kind { ACCESS_WRITABLE, ACCESS_READ_ONLY, ACCESS_REPLACED, ACCESS_HIDDEN };

struct path_access {
    enum access_kind kind;
    struct error why;
    struct error remedy; /* an option that gives more access, or empty */
    const char *pattern; /* the pattern that `why` names, or NULL */
    bool is_protected;   /* writable, but reviewed when the run ends */
};

/* With enforcement off, `grants` needs only its config, and `layout` need not be planned. */
struct path_access access_of(const struct grants *grants, const struct layout *layout,
                             const struct path *path);
