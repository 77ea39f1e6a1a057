/* Confines the proxy to using the network and its open descriptors, and to reading /etc. */
#pragma once

#include "launcher/confine/features.h"

/* Confines this process irreversibly. A failure ends the process. */
void proxy_sandbox_enter(const struct sandbox_features *features);
