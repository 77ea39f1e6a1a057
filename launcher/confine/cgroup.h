/* A cgroup (v2) for the command's whole tree, inside one that is delegated to us. */
#pragma once

#include "launcher/config/settings.h"

#include <sys/types.h>

/* The folder of a process's cgroup, to be freed. Returns NULL unless the machine uses cgroup v2. */
char *cgroup_of(pid_t pid);

/* Tells whether this process is the only one in its cgroup. */
bool cgroup_is_alone(const char *own);

/* Makes one with these limits under `own`, and returns its folder, or NULL. */
char *cgroup_make(const char *own, const struct limits *limits);

/* Tells whether a cgroup has these limits. */
bool cgroup_has_limits(const char *folder, const struct limits *limits);

bool cgroup_join(const char *folder, pid_t pid);

/* A counter from one of its files of events. */
uint64_t cgroup_count(const char *folder, const char *file, const char *name);

/* Kills whatever is in it, removes it, and undoes what making it took. */
void cgroup_remove(const char *folder);
