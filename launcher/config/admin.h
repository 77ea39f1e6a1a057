/*
 * The administrator's policy file, which is the last layer of settings. Setting a single-valued key
 * in this file locks the key.
 */
#pragma once

#include "launcher/config/settings.h"

#define ADMIN_FOLDER "/etc/sbx-net"
#define ADMIN_POLICY ADMIN_FOLDER "/policy.ini"

/* Adds the policy's lines, if the file exists. Fails if another layer contradicts a locked key. */
bool admin_add(struct settings *settings, struct error *error);

/* Tells whether the policy rules out running a command with no sandbox. */
bool admin_forbids_unsandboxed(const struct settings *settings);
