/* Gathers the rules in force from all their sources. */
#pragma once

#include "allowlist/policy.h"
#include "launcher/settings/places.h"
#include "launcher/settings/settings.h"

enum { RULES_HASH_SIZE = sizeof "sha256:" + 64 };

/* Returns NULL at the first bad line or unreadable file. */
struct policy *rules_load(const struct settings *settings, const struct places *places,
                          struct error *error);

/* A hash of the rules in their canonical spelling, in order. */
void rules_hash(const struct policy *policy, char out[RULES_HASH_SIZE]);
