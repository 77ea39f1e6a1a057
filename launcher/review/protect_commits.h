/*
 * Finds out whether a version of a file is in a commit, and whether that commit is older than the
 * run. The command can write all of a repository, so only the ids recorded at the start are
 * trusted, and whatever they lead to by verified hashes.
 */
#pragma once

#include "launcher/review/git_query.h"
#include "launcher/review/protect_files.h"

enum protect_origin {
    ORIGIN_OLD_COMMIT,
    ORIGIN_NEW_COMMIT,
    ORIGIN_SPARSE, /* left out by a sparse checkout, which is trusted no more than a new commit */
    ORIGIN_UNCOMMITTED,
};

struct protect_repository {
    struct checkout checkout;
    struct strings tips; /* the ids that HEAD and the refs had at the start */
};

/* Lists the ids of HEAD and the refs. Runs git only for a reftable, with a folder in `scratch`. */
struct strings protect_commits_read_tips(const struct checkout *checkout, const char *search_path,
                                         const char *scratch);

struct protect_commits;

/* Never fails: if git cannot read the repository, every change counts as uncommitted. */
struct protect_commits *protect_commits_open(const struct protect_repository *repository,
                                             const char *search_path, const char *scratch);

/* Judges the change of a file in the checkout. NULL stands for a missing file. */
enum protect_origin protect_commits_origin(struct protect_commits *commits,
                                           const struct protect_file *before,
                                           const struct protect_file *now);

void protect_commits_close(struct protect_commits *commits);
