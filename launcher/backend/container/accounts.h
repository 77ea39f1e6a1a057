/*
 * A container's /etc/passwd and /etc/group. Docker adds no account for a numeric user, and ssh and
 * Node fail without one. Podman's has the workspace as its home, where Java would keep its caches.
 */
#pragma once

#include "launcher/util/xdg.h"

static const char *const ACCOUNTS_FILES[] = {"/etc/passwd", "/etc/group"};

/* Writes both files in `folder`. With `as_root`, the user has uid 0. Sets errno on failure. */
bool accounts_write(const char *folder, const struct xdg_dirs *xdg, bool as_root);
