/*
 * Sets up common tools, so that they work in the sandbox as they do outside. Each function adds
 * environment variables, and adds files to the mount plan: mostly copies of hidden files, without
 * their credentials.
 *
 *   git, ssh, gpg     settings, public files and agent sockets
 *   ca_certs, java    trust in the run's CA
 *   browsers          the same, by the policy files of Chromium and Firefox
 *   search_path       keeps the entries of PATH working, or names them
 *   yarn              copies the host's archives that the project uses
 *   package_managers  copies of settings, made by the filter_* files with the help of credential
 *   tools             helpers for the files above
 *   subprocess        runs a program on the host, outside the sandbox
 */
#pragma once

#include "launcher/fs/grants.h"
#include "launcher/fs/mount_plan.h"

/* The folder in the sandbox for files that sbx-net generates. */
#define TOOLS_FOLDER "/run/sbx-net"
#define TOOLS_CA_FILE TOOLS_FOLDER "/ca.pem"
#define TOOLS_JAVA_STORE TOOLS_FOLDER "/java-cacerts" /* only in a container */
#define TOOLS_CA_VARIABLES TOOLS_FOLDER "/ca.env"

struct tool_context {
    const struct grants *grants;
    struct mount_plan *plan;
    struct strings *variables;     /* NAME=VALUE, for the command's environment */
    struct mount_plan *late_files; /* if the command is running, files go here and not to `plan` */
    bool has_init;                 /* our own init mounts the plan, and can read the host's files */
};

void tools_git(const struct tool_context *tools, bool sets_push_default);
void tools_package_managers(const struct tool_context *tools);
bool tools_ssh(const struct tool_context *tools, struct error *error);
bool tools_gpg(const struct tool_context *tools, struct error *error);

/* These four are only for a run that starts, and has the host's files and mounts. */
void tools_search_path(const struct tool_context *tools);
void tools_yarn(const struct tool_context *tools);
void tools_firefox_profiles(const struct tool_context *tools);
void tools_browser_policies(const struct tool_context *tools, struct reader ca_cert);

/* The paths at which distributions keep their root certificates. The list ends with NULL. */
extern const char *const TOOLS_CA_BUNDLES[];

/*
 * These two make clients trust the run's CA. `roots` and `ca_cert` are in PEM format. `roots_file`
 * is a file that holds just `roots`, or NULL.
 */
void tools_ca_certs(const struct tool_context *tools, struct reader roots, const char *roots_file,
                    struct reader ca_cert);
void tools_java(const struct tool_context *tools, struct reader roots, struct reader ca_cert);

/*
 * The same for a sandbox that is running. `out` gets the files to mount over those of `plan`, and a
 * script that sets the variables.
 */
void tools_late_ca_certs(const struct grants *grants, struct mount_plan *plan,
                         struct reader ca_cert, struct mount_plan *out);

/* The remaining functions are helpers for the ones above. */

void tools_set_variable(const struct tool_context *tools, const char *name, const char *value);

/* Gives every git in the sandbox a setting, as `git -c` does. Later calls come later in the list.
 */
void tools_add_git_config(const struct tool_context *tools, const char *key, const char *value);

/* Tells whether `destination` is empty in the sandbox by default, and not by a user's setting. */
bool tools_is_empty_by_default(const struct tool_context *tools, const char *destination);

/* Reads a user's file, unless the path goes through a symlink that the command could plant. */
bool tools_read(const struct tool_context *tools, const char *path, struct buffer *out);

/* Makes a file with a copy of `content` appear at `destination` in the sandbox. */
void tools_put_file(const struct tool_context *tools, const char *destination,
                    struct reader content);

/* The same without a copy, for a large file. Leaves `content` empty. */
void tools_give_file(const struct tool_context *tools, const char *destination,
                     struct buffer *content);

/*
 * Has init copy the host's file `source` to `destination` and append `ending`, which spares us
 * reading it. Fails if there is no init, or if a command could change the file meanwhile.
 */
bool tools_extend_file(const struct tool_context *tools, const char *destination,
                       const char *source, struct reader ending);

/* Like tools_put_file, in a folder of the host, such as /etc. Fails if the path is hidden or
 * writable. */
bool tools_put_system_file(const struct tool_context *tools, const char *name,
                           struct reader content);

/* Makes the host's socket `source` appear at `destination`. Error messages name `option`. */
bool tools_put_socket(const struct tool_context *tools, const char *option, const char *destination,
                      const char *source, struct error *error);
