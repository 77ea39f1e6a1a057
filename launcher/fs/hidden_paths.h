/* The paths that are hidden unless the user says otherwise. */
#pragma once

#include "launcher/fs/grants.h"

enum secret_kind {
    SECRET_KEYS,  /* a file, or a small folder that is searched for links at every depth */
    SECRET_BULKY, /* a folder that can be large, so only its own entries are searched */
    SECRET_AGENT, /* the same, but programs and a workspace inside stay visible */
    SECRET_FILE,  /* a file whose name people also give to folders, which are not hidden */

    /* A package manager's settings, of which the sandbox gets a filtered copy. */
    SECRET_NPMRC,
    SECRET_BUNDLER,
    SECRET_YAML,
    SECRET_TOML,
    SECRET_XML,
    SECRET_KIND_COUNT,
};

struct secret_path {
    char *folder; /* resolved */
    char *name;   /* relative to the folder; it may have several parts, and need not exist */
    enum secret_kind kind;
};

struct secret_paths {
    struct secret_path *items;
    size_t count;
};

#define AUTO_SECRET_PATHS __attribute__((cleanup(secrets_free_paths)))

/* Adds the paths in each home folder, and those that the caller's variables have moved. */
void secrets_list(const struct grants *grants, struct secret_paths *out);

/* Adds only the package managers' settings. */
void secrets_list_settings(const struct grants *grants, struct secret_paths *out);

/* The names in an agent's folder under which programs are installed. The list ends with NULL. */
extern const char *const SECRETS_AGENT_PROGRAMS[];

void secrets_free_paths(struct secret_paths *paths);
