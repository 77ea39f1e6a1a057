/* Turns a policy into bytes and back, to send the policy to another process. */
#pragma once

#include "allowlist/policy.h"
#include "common/buffer.h"

void serialize_policy(const struct policy *policy, struct buffer *out);

/* Returns a new policy, or NULL if any of the bytes are malformed. */
struct policy *serialize_parse_policy(struct reader bytes);
