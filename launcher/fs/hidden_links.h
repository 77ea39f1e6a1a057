/*
 * Finds the targets of the symlinks inside a hidden folder. With GNU stow, ~/.ssh/id_ed25519 is a
 * symlink into a dotfiles folder, where the key would otherwise be readable.
 */
#pragma once

#include "launcher/fs/hidden_paths.h"

enum {
    HIDDEN_LINKS_MAX_ENTRIES = 20000,
    HIDDEN_LINKS_MAX_TARGETS = 1000,
    HIDDEN_LINKS_MAX_DEPTH = 16
};

/*
 * Adds the unresolved path of each symlink whose target should be hidden. `kind` sets the depth of
 * the search. Fails if the folder exceeds one of the limits above.
 */
bool hidden_links_find(const struct grants *grants, const char *folder, enum hidden_kind kind,
                       struct strings *out, struct error *error);

/* Tells whether this folder contains a home, XDG or system folder, and so must stay visible. */
bool hidden_links_is_too_broad(const struct grants *grants, const char *folder);

/* Tells whether a regular file is an executable script or ELF file. */
bool hidden_links_is_program(const struct path *file);
