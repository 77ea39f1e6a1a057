/* What `status` shows, in the form that its --json prints. */
#pragma once

#include "allowlist/policy.h"
#include "launcher/config/settings.h"

#include <jansson.h>

/* Takes over `runs`. `policy` is read only under `strict`, and may be NULL. */
json_t *status_report(const struct settings *settings, const struct policy *policy, json_t *runs);
