/* A policy as bytes, for handing it to another process. */
#pragma once

#include "allowlist/policy.h"
#include "common/buffer.h"

void serialize_policy(const struct policy *policy, struct buffer *out);

/* Returns NULL unless all of it is well formed. */
struct policy *serialize_parse_policy(struct reader bytes);
