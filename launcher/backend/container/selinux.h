/*
 * Under SELinux a container can use only files with a label for containers. The engine relabels
 * the project and sbx-net's own folders. A new label lasts, and can lock the host's services out of
 * a file, so no other file of the user's is relabelled.
 */
#pragma once

#include "launcher/backend/container/container_mounts.h"

/* Returns what to append to the options of --volume. */
const char *selinux_option(const struct container_mount *mount);

/* Warns if SELinux is enforcing, and a mount will keep a label that is not for containers. */
void selinux_report_unlabelled(const struct container_mounts *mounts);
