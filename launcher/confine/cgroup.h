/* A cgroup (v2) for all of the command's processes, inside a cgroup that is delegated to us. */
#pragma once

#include "launcher/config/settings.h"

#include <sys/types.h>

/* Returns the folder of a process's cgroup, to be freed, or NULL if cgroup v2 is not in use. */
char *cgroup_of(pid_t pid);

/* Tells whether this process is the only one in `own`, its cgroup. */
bool cgroup_is_alone(const char *own);

/* Makes a cgroup with these limits under `own`. Returns its folder, to be freed, or NULL. */
char *cgroup_make(const char *own, const struct limits *limits);

/* Tells whether a cgroup has these limits, or stricter ones. */
bool cgroup_has_limits(const char *folder, const struct limits *limits);

/* Moves a process into a cgroup. A failure sets errno. */
bool cgroup_join(const char *folder, pid_t pid);

/* Returns the counter `name` from a file such as memory.events, or 0 if there is none. */
uint64_t cgroup_count(const char *folder, const char *file, const char *name);

/* Kills the cgroup's processes, removes the cgroup, and undoes the changes to its parent. */
void cgroup_remove(const char *folder);
