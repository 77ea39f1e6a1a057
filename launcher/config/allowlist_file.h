/* The allowlist files that the user keeps, and changing them safely. */
#pragma once

#include "common/buffer.h"
#include "launcher/config/project.h"
#include "launcher/config/settings.h"

/* The first line of a project's list starts like this, and its folder follows. */
#define ALLOWLIST_FILE_PROJECT_HEADING "# Rules for the project in "

/* How long an edit waits for another to end. A live run's event loop stands still meanwhile. */
enum { ALLOWLIST_FILE_COMMAND_WAIT_MS = 10000, ALLOWLIST_FILE_RUN_WAIT_MS = 200 };

struct allowlist_file {
    char *path;
    char *template; /* what stands in while there is no file; NULL if that is an error */
    const char *lock_folder;
};

#define AUTO_ALLOWLIST_FILE __attribute__((cleanup(allowlist_file_free)))

/* The user's own list, or the --allowlist file in its place. */
struct allowlist_file allowlist_file_of_user(const struct settings *settings,
                                             const struct xdg_dirs *xdg);

struct allowlist_file allowlist_file_of_project(const struct project *project,
                                                const struct xdg_dirs *xdg);

/* Reads the file, or gives the template. */
bool allowlist_file_read(const struct allowlist_file *list, struct buffer *text,
                         struct error *error);

/* Turns the old text into the new one, or fails. */
typedef bool allowlist_editor(struct reader before, struct buffer *after, void *context,
                              struct error *error);

/* Edits the file under a lock, and replaces it in one step. Its mode and any link to it stay. */
bool allowlist_file_change(const struct allowlist_file *list, int wait_ms, allowlist_editor *edit,
                           void *context, struct error *error);

void allowlist_file_free(struct allowlist_file *list);
