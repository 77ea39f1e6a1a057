/* Claude Code reads only its last --settings, so the user's own would displace the profile's. */
#pragma once

#include "launcher/run/run.h"

/*
 * Merges the profile's --settings into the command's last one. JSON stays an argument. A file can
 * hold keys, so its merged copy is a file in the sandbox. Call this once the files are planned.
 */
void claude_settings_merge(struct run *run);
