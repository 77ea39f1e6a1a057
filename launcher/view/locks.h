/* What stays read-only inside writable trees. */
#pragma once

#include "launcher/view/grants.h"
#include "launcher/view/plan.h"

/* Locks the `readonly` grants and `liftable`, unless --write names one, and `fixed` in any case. */
bool locks_plan(const struct grants *grants, const struct strings *liftable,
                const struct strings *fixed, struct plan *plan, struct error *error);

/* Keeps the links that lead to a path from being replaced. */
void locks_pin_links(const struct grants *grants, const struct path *path, struct plan *plan);
