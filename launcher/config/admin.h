/* The administrator's policy. Its lines come last, and a key with one value is locked by being
 * there. */
#pragma once

#include "launcher/config/settings.h"

#define ADMIN_FOLDER "/etc/sbx-net"
#define ADMIN_POLICY ADMIN_FOLDER "/policy.ini"

/* Adds its lines, if there is one. Fails if an earlier line goes against a lock. */
bool admin_add(struct settings *settings, struct error *error);

/* Tells whether the policy rules out running a command with no sandbox. */
bool admin_forbids_unsandboxed(const struct settings *settings);
