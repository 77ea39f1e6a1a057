/* The table of paths that are hidden by default: credentials, browser profiles and histories. */
#pragma once

#include "launcher/fs/grants.h"

enum hidden_kind {
    HIDDEN_KEYS,  /* a file, or a small folder that is searched for links at every depth */
    HIDDEN_LARGE, /* a folder that can be large, so only its own entries are searched */
    HIDDEN_AGENT, /* like HIDDEN_LARGE, but programs and a workspace inside stay visible */
    HIDDEN_FILE,  /* hidden only as a file, since folders often have the same name */

    /* A package manager's settings, of which the sandbox gets a filtered copy. */
    HIDDEN_NPMRC,
    HIDDEN_BUNDLER,
    HIDDEN_YAML,
    HIDDEN_TOML,
    HIDDEN_XML,
    HIDDEN_PROPERTIES,
    HIDDEN_KIND_COUNT,
};

struct hidden_path {
    char *folder; /* resolved */
    char *name;   /* relative to the folder; may have several components, and need not exist */
    enum hidden_kind kind;
    bool has_folder; /* `folder` existed when it was resolved */
};

struct hidden_paths {
    struct hidden_path *items;
    size_t count;
};

#define AUTO_HIDDEN_PATHS __attribute__((cleanup(hidden_paths_free)))

/* Adds the paths in each home folder, and in the folders that environment variables name. */
void hidden_paths_list(const struct grants *grants, struct hidden_paths *out);

/* The same, without the files that are listed only because they exist and match a wildcard. */
void hidden_paths_list_without_wildcards(const struct grants *grants, struct hidden_paths *out);

/* Adds only the package managers' settings. */
void hidden_paths_list_settings(const struct grants *grants, struct hidden_paths *out);

/* The names in an agent's folder under which programs are installed. The list ends with NULL. */
extern const char *const HIDDEN_PATHS_AGENT_PROGRAMS[];

void hidden_paths_free(struct hidden_paths *paths);
