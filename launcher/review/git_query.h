/*
 * The one way in which we run the host's git on a repository that a command could write.
 *
 * git gets a config of ours and never the repository's, so it has no hooks, filters, fsmonitor,
 * remotes, grafts or replace refs. It can write no file and open no socket, and its time, memory
 * and output are bounded. Its output is still hostile input, except from git_query_object().
 */
#pragma once

#include "launcher/git/checkout.h"

enum { GIT_QUERY_TIMEOUT_MS = 10000, GIT_QUERY_MAX_OBJECT = 16 << 20, GIT_ID_SIZE = 65 };

struct git_query {
    char *program;
    char *scratch; /* a temporary folder that holds our config */
    char *root;
    struct strings environment;
    bool is_sha256;
    pid_t reader; /* `git cat-file`, which the first git_query_object() starts; else 0 */
    int reader_socket;
};

#define AUTO_GIT_QUERY __attribute__((cleanup(git_query_close)))

/*
 * Prepares to query a checkout that has a `repository`. `search_path` comes from
 * grants_search_path(). The temporary folder is made in `parent`, which no command may write.
 */
bool git_query_open(const struct checkout *checkout, const char *search_path, const char *parent,
                    struct git_query *out, struct error *error);

/*
 * Runs git in the checkout's root. `words` follow "git", and end with NULL. Pathspecs are literal.
 * Fails unless git succeeds in time, with at most `limit` bytes of output.
 */
bool git_query_run(const struct git_query *query, const char *const *words, size_t limit,
                   struct buffer *output, struct error *error);

/* Computes the id that an object of this type and content has in the repository. */
void git_query_hash(const struct git_query *query, const char *type, struct reader content,
                    char id[GIT_ID_SIZE]);

/*
 * Replaces `content` with the object of this full id, and returns its type, such as "commit".
 * Returns NULL if the object is missing or too large, or does not have the hash that `id` says.
 */
const char *git_query_object(struct git_query *query, const char *id, struct buffer *content);

void git_query_close(struct git_query *query);
