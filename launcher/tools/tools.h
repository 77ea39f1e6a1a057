/*
 * What common tools need in order to work as they do outside. Each part adds files to the planned
 * view, mostly harmless copies of hidden ones, and variables.
 */
#pragma once

#include "launcher/fs/grants.h"
#include "launcher/fs/mount_plan.h"

/* Where files of our own go inside. */
#define TOOLS_FOLDER "/run/sbx-net"

struct tool_context {
    const struct grants *grants;
    struct mount_plan *plan;
    struct strings *variables;
};

void tools_git(const struct tool_context *tools, bool sets_push_default);
void tools_package_managers(const struct tool_context *tools);
bool tools_ssh(const struct tool_context *tools, struct error *error);
bool tools_gpg(const struct tool_context *tools, struct error *error);

/* Where systems keep their roots. It ends with NULL. */
extern const char *const TOOLS_CA_BUNDLES[];

/* Both are PEM. */
void tools_ca_certs(const struct tool_context *tools, struct reader roots, struct reader ca_cert);
void tools_java(const struct tool_context *tools, struct reader roots, struct reader ca_cert);

/* The rest is for those. */

void tools_set_variable(const struct tool_context *tools, const char *name, const char *value);

/* Tells whether our defaults, and not the user, have left this place empty. */
bool tools_is_empty_by_default(const struct tool_context *tools, const char *destination);

/* Reads a file of the user's, unless a link that the command could have planted leads to it. */
bool tools_read(const struct tool_context *tools, const char *path, struct buffer *out);

void tools_put_file(const struct tool_context *tools, const char *destination,
                    struct reader content);

/* Makes the host's socket `source` appear at `place`. `option` is for errors. */
bool tools_put_socket(const struct tool_context *tools, const char *option, const char *destination,
                      const char *source, struct error *error);
