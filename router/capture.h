/* The nftables rules that capture TCP and drop UDP. */
#pragma once

#include "router/family.h"

#include <stdbool.h>

/* Installs the rules for these families, all or none. Fails if the kernel lacks support.
 * `netfilter` gets a netlink socket for reading the rules' set, or -1. */
bool capture_install(const struct family *const *families, size_t count, int *netfilter);
