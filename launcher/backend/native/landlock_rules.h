/* The command's Landlock rules, from the plan. */
#pragma once

#include "launcher/backend/backend.h"

/* Confines this process for good, or ends it. */
void landlock_rules_apply(const struct sandbox_spec *spec);
