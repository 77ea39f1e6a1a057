/* The paths that the settings name, resolved, and checked so that no run can widen the next. */
#pragma once

#include "launcher/settings/places.h"
#include "launcher/settings/settings.h"
#include "launcher/view/path.h"

struct path_list {
    struct path *items;
    size_t count;
};

struct grants {
    char *folder; /* the current one */
    struct path home;
    struct path_list writable; /* the workspace, then each --write */
    struct path_list read;
    struct path_list readonly;
    struct path_list hide;
};

#define AUTO_GRANTS __attribute__((cleanup(grants_free)))

/* Fails, saying what to do, for every refusal to start that has to do with paths. */
bool grants_resolve(const struct settings *settings, const struct places *places,
                    struct grants *out, struct error *error);

/* Resolves one more path from the user, refusing a link that leads out of a writable tree. */
bool grants_resolve_path(const struct grants *grants, const char *option, const char *text,
                         struct path *out, struct error *error);

/* Fails, saying what to do, if the command could change this allowlist. */
bool grants_keep_out_list(const struct grants *grants, const char *path, struct error *error);

const char *grants_workspace(const struct grants *grants);

/* The outermost writable tree that holds this path, or NULL. */
const struct path *grants_writable_tree(const struct grants *grants, const char *path);

/* Tells whether --write, or with `by_read` also --read, names this very path. */
bool grants_lift(const struct grants *grants, const char *path, bool by_read);

void grants_free(struct grants *grants);
