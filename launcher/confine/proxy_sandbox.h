/* The proxy's confinement: it can use the network and its open descriptors, and read /etc. */
#pragma once

#include "launcher/confine/features.h"

/* Confines this process for good, or ends it. */
void cell_enter(const struct shields *shields);
