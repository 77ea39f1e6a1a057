/* Translates the mount plan into the options of an engine's `create`. */
#pragma once

#include "launcher/backend/container/engine.h"

bool container_mounts_add(const struct engine *engine, const struct sandbox_spec *spec,
                          struct strings *words, struct error *error);
