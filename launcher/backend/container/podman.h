/* What is particular to Podman: its checks, and the arguments of `podman create`. */
#pragma once

#include "launcher/backend/container/container_mounts.h"
#include "launcher/backend/container/engine.h"
#include "launcher/backend/exec_request.h"

extern const struct engine PODMAN;

/* Refuses settings that Podman cannot honour, and a machine without Podman. */
bool podman_check(const struct grants *grants, struct error *error);

/* Appends the arguments of `podman create`, and writes the files that they refer to. */
bool podman_create_arguments(const struct sandbox_spec *spec, const struct container_mounts *mounts,
                             const char *name, struct strings *words, struct error *error);

/* Appends the arguments of `podman exec`. With `passes_terminal`, see LAUNCH_TERMINAL. */
void podman_exec_arguments(const struct sandbox_spec *spec, const struct exec_request *request,
                           const char *name, bool passes_terminal, struct strings *words);

/* The `describe_engine` of the back end. */
bool podman_describe(const struct grants *grants, struct error *text);
