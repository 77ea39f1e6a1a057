/* The allowlist files that the user keeps, and changing them safely. */
#pragma once

#include "common/buffer.h"
#include "launcher/config/project.h"
#include "launcher/config/settings.h"

/* The first line of a project's list starts like this, and its folder follows. */
#define LISTS_PROJECT_HEADING "# Rules for the project in "

/* How long an edit waits for another to end. A live run's event loop stands still meanwhile. */
enum { LISTS_COMMAND_WAIT_MS = 10000, LISTS_RUN_WAIT_MS = 200 };

struct list {
    char *path;
    char *template; /* what stands in while there is no file; NULL if that is an error */
    const char *lock_folder;
};

#define AUTO_LIST __attribute__((cleanup(lists_free)))

/* The user's own list, or the --allowlist file in its place. */
struct list lists_of_user(const struct settings *settings, const struct places *places);

struct list lists_of_project(const struct project *project, const struct places *places);

/* Reads the file, or gives the template. */
bool lists_read(const struct list *list, struct buffer *text, struct error *error);

/* Turns the old text into the new one, or fails. */
typedef bool list_editor(struct reader before, struct buffer *after, void *context,
                         struct error *error);

/* Edits the file under a lock, and replaces it in one step. Its mode and any link to it stay. */
bool lists_change(const struct list *list, int wait_ms, list_editor *edit, void *context,
                  struct error *error);

void lists_free(struct list *list);
