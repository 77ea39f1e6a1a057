/* What to tell Podman, so that its container stands in for our own sandbox. */
#pragma once

#include "launcher/backend/backend.h"
#include "launcher/tools/subprocess.h"

bool podman_find(const struct grants *grants, struct subprocess *engine, struct error *error);

/* Refuses settings that Podman cannot honour, and a machine without it. */
bool podman_check(const struct grants *grants, struct error *error);

/* Appends the arguments of `podman create`, and writes the file of variables that they name. */
bool podman_create_arguments(const struct sandbox_spec *spec, const struct grants *grants,
                             const char *name, struct strings *words, struct error *error);
