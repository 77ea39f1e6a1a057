/* Finds Podman, and translates a sandbox's specification into the arguments of `podman create`. */
#pragma once

#include "launcher/backend/backend.h"
#include "launcher/backend/exec_request.h"
#include "launcher/tools/subprocess.h"

/* Looks for the podman program on PATH. The caller frees `engine`. */
bool podman_find(const struct grants *grants, struct subprocess *engine, struct error *error);

/* Refuses settings that Podman cannot honour, and a machine without Podman. */
bool podman_check(const struct grants *grants, struct error *error);

/* Appends the arguments of `podman create`, and writes the environment file that they refer to. */
bool podman_create_arguments(const struct sandbox_spec *spec, const struct grants *grants,
                             const char *name, struct strings *words, struct error *error);

/* Appends the arguments of `podman exec`, for a client with this process's standard streams. */
void podman_exec_arguments(const struct sandbox_spec *spec, const struct exec_request *request,
                           const char *name, struct strings *words);
