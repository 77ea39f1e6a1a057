/* The arguments that mean the same to every container engine. */
#pragma once

#include "launcher/backend/container/container_mounts.h"
#include "launcher/backend/container/engine.h"

/*
 * Appends the options of `create` for the name, user, folder, terminal, mounts, limits and
 * variables, and writes the files in the staging folder that they refer to.
 */
bool arguments_add_create(const struct engine *engine, const struct sandbox_spec *spec,
                          const struct container_mounts *mounts, const char *name,
                          struct strings *words, struct error *error);

/* Appends the options for the limits that a cgroup enforces. */
void arguments_add_cgroup(const struct limit_state *limit_state, struct strings *words);

/* Adds a folder for temporary files, with the run's limit on their size. */
void arguments_add_tmpfs(const struct sandbox_spec *spec, const char *target,
                         struct strings *words);
