/*
 * Trust in a project's .sbx-net.ini: the file is used only with a content that the user accepted.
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
    char *record;   /* the file, outside the workspace, that holds the hash last used */
    char *versions; /* the folder of all accepted versions */
    struct buffer text;
    char hash[SHA256_HEX_SIZE];
    char last_hash[SHA256_HEX_SIZE]; /* from the record, or else from the main worktree's; or empty
                                      */
    bool is_recorded;
};

#define AUTO_TRUST __attribute__((cleanup(trust_free)))

enum trust_use {
    TRUST_TO_LOOK, /* writes nothing */
    TRUST_TO_RUN,  /* records which of the accepted versions is in use, and says if that changes */
};

/* Finds and reads the nearest .sbx-net.ini at or above the workspace. */
bool trust_find(const struct xdg_dirs *xdg, const struct project *project, enum trust_use use,
                struct trust *out, struct error *error);

/* Reads the text that has `last_hash`. Fails if that was not kept. */
bool trust_read_last_version(const struct trust *trust, struct buffer *out);

/*
 * Fails, with a remedy, unless the file is trusted or there is none. If `pin` is not NULL, the file
 * must have that hash instead.
 */
bool trust_check(const struct trust *trust, const char *pin, struct error *error);

/* Accepts the file as it was read or, if it is gone, its absence. */
bool trust_accept(const struct trust *trust, struct error *error);

/* After trust_accept(), withdraws the trust in all other versions. */
bool trust_forget_other_versions(const struct trust *trust, struct error *error);

void trust_free(struct trust *trust);
