/* Locates, reads and atomically edits the user's allowlist files. */
#pragma once

#include "common/buffer.h"
#include "launcher/config/project.h"
#include "launcher/config/settings.h"

/* The first line of a project's allowlist is this text, followed by the project's folder. */
#define ALLOWLIST_FILE_PROJECT_HEADING "# Rules for the project in "

/* How long an edit waits for the lock. In a live run, the wait blocks the event loop. */
enum { ALLOWLIST_FILE_COMMAND_WAIT_MS = 10000, ALLOWLIST_FILE_RUN_WAIT_MS = 200 };

struct allowlist_file {
    char *path;
    char *template; /* the text to use if the file is missing; NULL if the file must exist */
    const char *lock_folder;
};

#define AUTO_ALLOWLIST_FILE __attribute__((cleanup(allowlist_file_free)))

/* Returns the user's own allowlist, or the --allowlist file if there is one. */
struct allowlist_file allowlist_file_of_user(const struct settings *settings,
                                             const struct xdg_dirs *xdg);

struct allowlist_file allowlist_file_of_project(const struct project *project,
                                                const struct xdg_dirs *xdg);

/* Reads the file, or the template if the file is missing. */
bool allowlist_file_read(const struct allowlist_file *list, struct buffer *text,
                         struct error *error);

/* Writes the edited form of `before` to `after`, or fails. */
typedef bool allowlist_editor(struct reader before, struct buffer *after, void *context,
                              struct error *error);

/*
 * Edits the file under a lock and replaces it atomically. The file keeps its mode, and a symlink to
 * the file stays a symlink.
 */
bool allowlist_file_change(const struct allowlist_file *list, int wait_ms, allowlist_editor *edit,
                           void *context, struct error *error);

void allowlist_file_free(struct allowlist_file *list);
