/* Plans what the command sees of the file system, from the grants and our defaults. */
#pragma once

#include "launcher/view/grants.h"
#include "launcher/view/plan.h"

struct view_request {
    const struct settings *settings;
    const struct places *places;
    const struct grants *grants;
    const struct strings *ours; /* files that stay read-only, whatever the grants say */
    bool mask_sockets;          /* this Landlock cannot keep the command from socket files */
};

bool view_plan(const struct view_request *request, struct plan *out, struct error *error);
