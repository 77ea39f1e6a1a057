/* The built-in rule lists, compiled in from the files in presets/. */
#pragma once

#include "common/error.h"
#include "common/reader.h"

struct preset {
    const char *name;
    const char *text;
};

/* Finds a preset by its name without the '@', or returns NULL and lists the names in `error`. */
const struct preset *preset_find(struct reader name, struct error *error);

/* Finds a preset that allows only some requests to this host, or returns NULL. */
const struct preset *preset_find_partial(const char *host);
