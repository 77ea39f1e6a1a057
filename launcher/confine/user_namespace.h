/* The mapping of ids in a new user namespace. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Maps the user and the group that this process had outside to themselves. Sets errno on failure.
 */
bool user_namespace_map(uid_t user, gid_t group);
