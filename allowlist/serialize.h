/* A policy as bytes, for handing it to another process. */
#pragma once

#include "allowlist/policy.h"
#include "common/buffer.h"

void parcel_pack(const struct policy *policy, struct buffer *out);

/* Returns NULL unless all of it is well formed. */
struct policy *parcel_unpack(struct reader bytes);
