/* What git_folders knows of the start of a run. It is kept in the run's journal. */
#pragma once

#include "launcher/review/step.h"

struct git_baseline {
    struct timespec start;
    struct strings writable; /* the workspace first */
    struct strings volumes;
    struct strings exempt;  /* paths that the command could not write, or that --write named */
    struct strings known;   /* "INODE PATH" of each git folder that the user had */
    struct strings entries; /* "PATH\nKEY\nVALUE" for the config files that no mount protects */
    char *checkout;         /* the root of the project's checkout, or NULL */
    char *search_path;      /* where to look for the host's git */
};

#define AUTO_GIT_BASELINE __attribute__((cleanup(git_baseline_free)))

bool git_baseline_record(const struct review_start *start, struct error *error);

/* Leaves `out` empty if nothing was recorded. */
bool git_baseline_load(const char *journal, struct git_baseline *out, struct error *error);

/* Tells whether a file was written, created or renamed in the run. No command can reset a ctime. */
bool git_baseline_has_changed(const struct git_baseline *baseline, struct timespec time);

/* Tells whether a resolved path is in a writable folder. */
bool git_baseline_is_writable(const struct git_baseline *baseline, const char *path);
bool git_baseline_is_in_volume(const struct git_baseline *baseline, const char *path);

/* Tells whether a change at this path is the user's own doing or wish. */
bool git_baseline_is_exempt(const struct git_baseline *baseline, const char *path);

/* Tells whether the same git folder was at this path at the start. */
bool git_baseline_is_known(const struct git_baseline *baseline, const char *folder);
bool git_baseline_had_entry(const struct git_baseline *baseline, const char *path, const char *key,
                            const char *value);

void git_baseline_free(struct git_baseline *baseline);
