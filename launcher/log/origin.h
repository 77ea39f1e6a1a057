/* Tells which project a run belonged to, from the `start` record of its log. */
#pragma once

#include "launcher/config/project.h"

struct origin {
    char *workspace; /* Both paths are NULL if the log has no `start` record. */
    char *project;
    bool is_recorded; /* false if the project was inferred from the workspace */
    bool is_live;
};

#define AUTO_ORIGIN __attribute__((cleanup(origin_free)))

struct origin origin_of_log(const struct xdg_dirs *xdg, const char *log);

/* Returns the root of the project that a workspace is in now. The workspace may be gone. */
char *origin_infer_project(const struct xdg_dirs *xdg, const char *workspace);

/*
 * Tells whether the run was in the project at `root`, also before that was moved, or in a subfolder
 * that is no repository of its own.
 */
bool origin_is_in(const struct xdg_dirs *xdg, const struct origin *origin, const char *root);

void origin_free(struct origin *origin);
