/* The proxy's confinement: it can use the network and its open descriptors, and read /etc. */
#pragma once

#include "launcher/confine/features.h"

/* Confines this process for good, or ends it. */
void proxy_sandbox_enter(const struct sandbox_features *features);
