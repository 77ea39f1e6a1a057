/*
 * Finds where the links inside a hidden folder lead. With GNU stow, ~/.ssh/id_ed25519 is a link
 * into a folder of dotfiles, where the key would otherwise be readable.
 */
#pragma once

#include "launcher/fs/hidden_paths.h"

enum {
    HIDDEN_LINKS_MAX_ENTRIES = 20000,
    HIDDEN_LINKS_MAX_TARGETS = 1000,
    HIDDEN_LINKS_MAX_DEPTH = 16
};

/*
 * Adds the links whose targets should be hidden, each as a path that is yet to be resolved. `kind`
 * says how deep to look. Fails if the folder exceeds one of the limits above.
 */
bool hidden_links_find(const struct grants *grants, const char *folder, enum hidden_kind kind,
                       struct strings *out, struct error *error);

/* Tells whether hiding this folder would take the home folder, the system or programs with it. */
bool hidden_links_is_too_broad(const struct grants *grants, const char *folder);
