/* What the container engines have in common: their checks, their features, and their client. */
#pragma once

#include "launcher/backend/backend.h"
#include "launcher/tools/subprocess.h"

struct engine {
    const char *name; /* of its client, and as in --backend */
};

/* Refuses settings that a container cannot honour, and a machine without the engine's client. */
bool engine_check(const struct engine *engine, const struct grants *grants, struct error *error);

/* The `features` of a container back end. */
struct backend_features engine_features(const struct settings *settings,
                                        const struct sandbox_features *available);

/* Looks for the engine's client on PATH. The caller frees `client`. */
bool engine_find(const struct engine *engine, const struct grants *grants,
                 struct subprocess *client, struct error *error);

/* Returns the client with these NULL-terminated arguments. The caller frees the result. */
struct subprocess engine_command(const struct subprocess *client, const char *const *arguments);

/* Returns the first line of output, to be freed, or NULL. The client reports its own errors. */
char *engine_run(const struct subprocess *client, const char *const *arguments);

/* Gives the process that drives the engine a session of its own, to outlive a killed supervisor. */
void engine_detach(void);

/* The `stop` of a container back end. */
void engine_stop(const struct sandbox *sandbox, enum stop_cause cause);
