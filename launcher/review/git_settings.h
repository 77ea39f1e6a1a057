/*
 * Gives the command private copies of git's config files and hooks folders, which are kept from run
 * to run. fs/git_copies plans where they go.
 *
 *   config_copy      follows the host's file, and writes the harmless keys back
 *   hooks_copy       follows the host's folder
 *   git_copy_files   what those two share
 */
#pragma once

#include "launcher/review/step.h"

/* Makes the copies or brings them up to date, before they are mounted. */
bool git_settings_prepare(const struct git_copies *copies, const struct xdg_dirs *xdg,
                          const char *run, struct error *error);

/*
 * The process that brings the host's changes into the copies during the run. The supervisor's loop
 * must neither wait for locks nor parse the command's files.
 */
struct git_follower {
    pid_t pid; /* 0 if there is none */
    int channel;
};

bool git_settings_start_follower(const struct git_copies *copies, const struct xdg_dirs *xdg,
                                 const char *run, struct git_follower *out, struct error *error);
void git_settings_stop_follower(struct git_follower *follower);

/* A step of the review. */
bool git_settings_begin(const struct review_start *start, struct error *error);
bool git_settings_finish(const struct review_end *end, struct error *error);
