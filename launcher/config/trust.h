/* A project's .sbx-net.ini, which counts only as the user last accepted it. */
#pragma once

#include "common/buffer.h"
#include "launcher/config/project.h"
#include "launcher/util/sha256.h"

enum trust_state {
    TRUST_NO_FILE,
    TRUST_TRUSTED,
    TRUST_UNTRUSTED,
    TRUST_CHANGED,
    TRUST_GONE, /* a command could shed the file's deny rules by removing it */
};

struct trust {
    enum trust_state state;
    char *path;
    char *record; /* the file, outside the workspace, that holds the accepted hash */
    struct buffer text;
    char hash[SHA256_HEX_SIZE];
    bool is_inherited; /* it is trusted in the main worktree, and has no record of its own yet */
};

#define AUTO_TRUST __attribute__((cleanup(trust_free)))

/* Finds and reads the nearest such file at or above the workspace. */
bool trust_look_up(const struct xdg_dirs *xdg, const struct project *project, struct trust *out,
                   struct error *error);

/* The same, and records trust that is inherited. */
bool trust_find(const struct xdg_dirs *xdg, const struct project *project, struct trust *out,
                struct error *error);

/* Fails, saying what to do, unless the file counts or there is none. `pin` is a hash, or NULL. */
bool trust_check(const struct trust *trust, const char *pin, struct error *error);

/* Records the file as it was read, or that it is gone. */
bool trust_accept(const struct trust *trust, struct error *error);

void trust_free(struct trust *trust);
