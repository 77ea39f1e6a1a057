/* Which back end and which layers a run's sandbox has, and what has been set up for it. */
#pragma once

#include "launcher/backend/backend.h"
#include "launcher/backend/environment.h"
#include "launcher/fs/layout.h"

struct run_sandbox {
    const struct backend_ops *backend;
    struct sandbox_features available; /* the layers that this machine has */
    struct backend_features enforced;
    struct strings missing; /* the names of the layers that it lacks */
    struct limit_state limit_state;
    struct layout layout;
    char *staging;
    struct sandbox process;
};

/*
 * Fills the first four fields. With `--enforcement warn` it probes each layer. Otherwise all are
 * assumed, and one that is missing stops the run at its own step.
 */
bool run_sandbox_choose(struct run_sandbox *sandbox, const struct settings *settings,
                        struct error *error);

/* The same for a query. It probes nothing, prints nothing, and does without Landlock if need be. */
void run_sandbox_assume(struct run_sandbox *sandbox, const struct settings *settings);

/* The command's environment as far as it is known before a start. A query needs no more. */
struct environment_spec run_sandbox_environment(const struct run_sandbox *sandbox,
                                                const struct settings *settings);

void run_sandbox_free(struct run_sandbox *sandbox);
