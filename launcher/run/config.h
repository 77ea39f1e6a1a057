/* What the user has asked of a run. It does not change once the sandbox starts to be built. */
#pragma once

#include "launcher/fs/grants.h"

struct run_config {
    struct config loaded; /* the settings, the user's folders and the project */
    struct grants grants;
    struct strings command;
};
