/*
 * The private copy of a hooks folder. Nothing goes back to the host. Each entry of the folder has a
 * fingerprint. The store lists those of the host's folder as the copy last followed it in `base`,
 * and those of the copy as the user was last told of it in `named`.
 */
#pragma once

#include "launcher/review/git_copy_files.h"

/* The most levels of subfolders in a hooks folder. */
enum { HOOKS_COPY_MAX_DEPTH = 16 };

/* Brings the host's changes into the copy. A failure sets errno. */
bool hooks_copy_follow(const struct open_copy *open);

/* Names the hooks that commands have changed. A failure sets errno. */
bool hooks_copy_review(const struct open_copy *open, const struct review_end *end);
