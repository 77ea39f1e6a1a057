/*
 * The private copy of one of git's config files. Besides the copy, its store holds `base`, the
 * host's file as the copy last followed it, `seen`, the copy as we last saw it, and `named`, the
 * copy as the user was last told of it. What differs between the copy and `base` is what commands
 * have changed.
 */
#pragma once

#include "launcher/review/git_copy_files.h"

/* Brings the host's changes into the copy, and replaces an unusable copy. A failure sets errno. */
bool config_copy_follow(const struct open_copy *open);

/* Writes the harmless changes back to the host, and names the others. A failure sets errno. */
bool config_copy_review(const struct open_copy *open, const struct review_end *end);
