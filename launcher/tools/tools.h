/*
 * What common tools need in order to work as they do outside. Each part adds files to the planned
 * view, mostly harmless copies of hidden ones, and variables.
 */
#pragma once

#include "launcher/fs/grants.h"
#include "launcher/fs/mount_plan.h"

/* Where files of our own go inside. */
#define OUTFIT_FOLDER "/run/sbx-net"

struct outfit {
    const struct grants *grants;
    struct plan *plan;
    struct strings *variables;
};

void outfit_git(const struct outfit *outfit, bool sets_push_default);
void outfit_package_managers(const struct outfit *outfit);
bool outfit_ssh(const struct outfit *outfit, struct error *error);
bool outfit_gpg(const struct outfit *outfit, struct error *error);

/* Where systems keep their roots. It ends with NULL. */
extern const char *const TOOLS_CA_BUNDLES[];

/* Both are PEM. */
void outfit_certificates(const struct outfit *outfit, struct reader roots, struct reader authority);
void outfit_java(const struct outfit *outfit, struct reader roots, struct reader authority);

/* The rest is for those. */

void outfit_set(const struct outfit *outfit, const char *name, const char *value);

/* Tells whether our defaults, and not the user, have left this place empty. */
bool outfit_has_room(const struct outfit *outfit, const char *place);

/* Reads a file of the user's, unless a link that the command could have planted leads to it. */
bool outfit_read(const struct outfit *outfit, const char *path, struct buffer *out);

void outfit_put_file(const struct outfit *outfit, const char *place, struct reader content);

/* Makes the host's socket `source` appear at `place`. `option` is for errors. */
bool outfit_put_socket(const struct outfit *outfit, const char *option, const char *place,
                       const char *source, struct error *error);
