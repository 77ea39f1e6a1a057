/* Chooses the credential helpers that may run on the host, and the settings to run them with. */
#pragma once

#include "launcher/run/host_git.h"

/*
 * Returns the variables that give git the `credential` settings of `config` in place of its own. A
 * helper that the command could have chosen or changed is left out, with a warning.
 */
struct strings git_helpers_variables(const struct grants *grants,
                                     const struct host_git_config *config);
