/*
 * Trust in a project's .sbx-net.ini: the file is used only with the content that the user accepted.
 */
#pragma once

#include "common/buffer.h"
#include "launcher/config/project.h"
#include "launcher/util/sha256.h"

enum trust_state {
    TRUST_NO_FILE,
    TRUST_TRUSTED,
    TRUST_UNTRUSTED,
    TRUST_CHANGED,
    TRUST_GONE, /* an error, or a command could drop the deny rules by removing the file */
};

struct trust {
    enum trust_state state;
    char *path;
    char *record; /* the file, outside the workspace, that holds the accepted hash */
    struct buffer text;
    char hash[SHA256_HEX_SIZE];
    bool is_inherited; /* trusted in the main worktree, with no record of its own yet */
};

#define AUTO_TRUST __attribute__((cleanup(trust_free)))

/* Finds and reads the nearest .sbx-net.ini at or above the workspace. Writes nothing. */
bool trust_look_up(const struct xdg_dirs *xdg, const struct project *project, struct trust *out,
                   struct error *error);

/* Like trust_look_up(), but also writes a record for inherited trust. */
bool trust_find(const struct xdg_dirs *xdg, const struct project *project, struct trust *out,
                struct error *error);

/*
 * Fails, with a remedy, unless the file is trusted or there is none. If `pin` is not NULL, the file
 * must have that hash instead.
 */
bool trust_check(const struct trust *trust, const char *pin, struct error *error);

/* Records the hash of the file as it was read. If the file is gone, removes the record. */
bool trust_accept(const struct trust *trust, struct error *error);

void trust_free(struct trust *trust);
