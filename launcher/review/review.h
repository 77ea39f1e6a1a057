/*
 * Keeps what a run has written from making the host run code. These files are writable during the
 * run, so that git works as it does outside, and are reviewed when it ends:
 *
 *   git_folders      git folders that the run created or redirected, which are made harmless
 *   git_host_config  keys that appeared in the host's own config, which are named
 *   git_settings     the private copy of git's config, whose harmless keys go back to the host
 *   git_tracked      the skip-worktree bits that a killed git wrapper left in the index
 *   protect          the paths of the `protect` key, which are kept, put back or asked about
 *
 * Each step records its starting state in the run's journal. If the run is killed, the next sbx-net
 * command finds the journal and does the review.
 */
#pragma once

#include "launcher/review/journal.h"
#include "launcher/review/step.h"

/* Makes the journal, and has each step record its state. `log` is the path of the audit log. */
bool review_begin(struct journal *journal, const struct grants *grants, const struct layout *layout,
                  const char *run, const char *log, struct error *error);

/* Takes each step, and removes the journal. If a step fails, the journal stays for a later try. */
bool review_finish(struct journal *journal, struct review_end end, struct error *error);

/* Reviews every run that was killed. Fails if one of those reviews does. */
bool review_killed_runs(struct error *error);
