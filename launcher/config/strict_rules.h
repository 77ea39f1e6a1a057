/* What `strict` does to the rules. */
#pragma once

#include "allowlist/policy.h"
#include "launcher/config/settings.h"

/*
 * Returns a copy of `plain` in which presets, `*` and the hosts of a built-in profile are
 * read-only, with the `strict-allow` rules for the hosts that it allows. Returns NULL on failure.
 */
struct policy *strict_rules_apply(const struct policy *plain, const struct settings *settings,
                                  struct error *error);
