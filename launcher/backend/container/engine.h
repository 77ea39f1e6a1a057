/* What the container engines have in common: their checks, their features, and their client. */
#pragma once

#include "launcher/backend/backend.h"
#include "launcher/tools/subprocess.h"

struct engine {
    const char *name;     /* of its client, and as in --backend */
    bool tmpfs_copies_up; /* a tmpfs starts with the files that it covers, unless told not to */
};

/* Refuses settings that a container cannot honour, and a machine without the engine's client. */
bool engine_check(const struct engine *engine, const struct grants *grants, struct error *error);

/* The `features` of a container back end. */
struct backend_features engine_features(const struct settings *settings,
                                        const struct sandbox_features *available);

/* The `prepare_fs` of a container back end. */
bool engine_prepare_fs(const struct grants *grants, struct error *error);

/* Looks for the engine's client on PATH. The caller frees `client`. */
bool engine_find(const struct engine *engine, const struct grants *grants,
                 struct subprocess *client, struct error *error);

/* Returns the client with these NULL-terminated arguments. The caller frees the result. */
struct subprocess engine_command(const struct subprocess *client, const char *const *arguments);

/* Returns the first line of output, to be freed, or NULL. The client reports its own errors. */
char *engine_run(const struct subprocess *client, const char *const *arguments);
