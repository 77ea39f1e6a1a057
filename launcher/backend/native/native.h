/* Starts init, the first process of the new namespaces, which builds the sandbox from inside. */
#pragma once

#include "launcher/backend/backend.h"

/* Returns init's process id, or -1. When init ends, so does everything in the sandbox. */
pid_t native_start(const struct sandbox_spec *sandbox, struct error *error);
