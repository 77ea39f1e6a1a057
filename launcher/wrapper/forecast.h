/*
 * Works out which files a git command would write. The marks make git refuse to replace a file, but
 * not to create one, and git's refusal does not give the real cause.
 */
#pragma once

#include "launcher/wrapper/command.h"

/* Returns sorted paths, relative to the checkout. There are none for a form that it does not know.
 */
struct strings forecast_written_paths(const struct git_command *command);
