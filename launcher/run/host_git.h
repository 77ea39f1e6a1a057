/*
 * Runs the host's git with the user's own config, to list that config or to ask for a login. The
 * two commands that it is used for run nothing that a repository names.
 */
#pragma once

#include "launcher/fs/grants.h"

struct host_git_call {
    const char *const *arguments;    /* ends with NULL */
    const struct strings *variables; /* NAME=VALUE; may be NULL */
    struct reader input;             /* at most PIPE_BUF bytes */
    int64_t deadline;                /* by clock_ms() */
};

/*
 * Runs git in /, with no terminal and no way to prompt. Fails unless it succeeds before the
 * deadline, and then ends whatever it has started.
 */
bool host_git_run(const struct grants *grants, const struct host_git_call *call,
                  struct buffer *output, struct error *error);

struct host_git_setting {
    const char *key;    /* section and name in lower case */
    const char *value;  /* "true" for a key with no value */
    const char *file;   /* NULL for a setting from the environment */
    bool is_repository; /* from the repository's config, or from a file that it includes */
    bool is_own;        /* no run can have written it; set by write_history_mark_own() */
};

struct host_git_config {
    struct host_git_setting *items; /* in git's order, so that the last one wins */
    size_t count;
    struct buffer text;
};

#define AUTO_HOST_GIT_CONFIG __attribute__((cleanup(host_git_config_free)))

/* Lists the settings that git has in the project. There are none if git is not installed. */
bool host_git_list_config(const struct grants *grants, struct host_git_config *out,
                          struct error *error);

/* Returns the files that git reads as the user's config, in its order and without includes. */
struct strings host_git_global_files(const struct xdg_dirs *xdg);

/* Returns the subsection of a key, which may be empty. The caller frees the result. */
char *host_git_subsection(const char *key);

void host_git_config_free(struct host_git_config *config);
