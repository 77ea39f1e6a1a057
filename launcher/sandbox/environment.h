/* The command's environment: a short safe list, what the user adds, and the way to our proxy. */
#pragma once

#include "launcher/settings/settings.h"

struct strings environment_build(char *const *callers, const struct settings *settings,
                                 const char *run, const char *folder);
