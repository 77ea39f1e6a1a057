/*
 * The projects that own things in the state folder. A folder there is named by a hash of its
 * project's path, and the path is learnt from the project index, the logs and the command line.
 */
#pragma once

#include "launcher/config/project.h"

enum owner_state {
    OWNER_UNKNOWN, /* nothing tells the project's path */
    OWNER_PRESENT,
    OWNER_MOVED,
    OWNER_UNREACHABLE, /* the folder above is missing, empty or closed, as with an unmounted disk */
    OWNER_GONE,
};

struct owner {
    char *name; /* the sha256_file_name() of the root */
    char *root; /* NULL if unknown */
    enum owner_state state;
    char *moved_to;
};

struct owners {
    struct owner **items;
    size_t count;
};

/* These two return an owner, which they add if it is new. It lasts until owners_free(). */
struct owner *owners_named(struct owners *owners, const char *name);
struct owner *owners_at(struct owners *owners, const char *root);

/* Sets the state of each owner, and the roots that the project index knows. */
void owners_locate(struct owners *owners, const struct xdg_dirs *xdg);

const char *owners_state_name(enum owner_state state);

void owners_free(struct owners *owners);
