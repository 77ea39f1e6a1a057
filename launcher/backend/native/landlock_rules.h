/* Derives the command's Landlock rules from the mount plan. */
#pragma once

#include "launcher/backend/backend.h"

/* Confines this process irreversibly. A failure ends the process. */
void landlock_rules_apply(const struct sandbox_spec *spec);
