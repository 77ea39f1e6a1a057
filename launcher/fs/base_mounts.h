/* Plans the base mounts that are the same for every project. */
#pragma once

#include "launcher/config/settings.h"
#include "launcher/fs/mount_plan.h"
#include "launcher/util/xdg.h"

/* Adds the root, the system's folders, /proc, /dev and the temporary folders. */
void base_mounts_plan_folders(struct mount_plan *plan, enum read_scope scope);

/* The same for a container, where the empty root stands for the image. */
void base_mounts_plan_container(struct mount_plan *plan);

/*
 * Adds a resolv.conf and a hosts file that send every outside name to the sandbox's DNS server.
 * Also replaces nsswitch.conf and passwd where the host's versions would not work.
 */
void base_mounts_plan_name_service(struct mount_plan *plan, const struct xdg_dirs *xdg);

/* Lists the socket files that are bound in this network namespace. Fails with errno set. */
bool base_mounts_list_sockets(struct strings *out);
