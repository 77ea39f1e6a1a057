/*
 * The file operations of git_folders. Another run may be writing in the same folders, so none
 * follows a symlink. A failure is noted, and the scan goes on to clean what it can.
 */
#pragma once

#include "launcher/review/git_baseline.h"

struct opened_folder {
    char *path;
    mode_t mode; /* to be put back */
};

struct git_scan {
    const struct review_end *end;
    const struct git_baseline *baseline;
    struct opened_folder *opened; /* folders whose permissions were in the way */
    size_t opened_count;
    size_t cleaned; /* how many files were replaced or moved */
    bool has_failed;
    struct error failure; /* the first one */
};

struct scanned_file {
    char *path;
    struct stat status; /* all zero if the file is missing */
    bool is_suspect;    /* the file exists, and may be the command's work */
};

#define AUTO_SCANNED_FILE __attribute__((cleanup(git_scan_free_file)))

/* `is_new` says that the whole folder may be the command's work, whatever its files' times. */
struct scanned_file git_scan_file(struct git_scan *scan, const char *folder, const char *name,
                                  bool is_new);
void git_scan_free_file(struct scanned_file *file);

/* `type` is a DT_ constant, and never DT_UNKNOWN. */
typedef void git_scan_visitor(const char *name, unsigned char type, void *context);
void git_scan_list(struct git_scan *scan, const char *folder, git_scan_visitor *visit,
                   void *context);
struct strings git_scan_names(struct git_scan *scan, const char *folder);

/* Fails unless the file is a regular one of at most `limit` bytes. */
bool git_scan_read(const struct scanned_file *file, size_t limit, struct buffer *out);

/*
 * Resolves a path that the command may have chosen. Fails if the result lies in a volume, or
 * depends on a symlink that a command could change, or on the process that asks.
 */
bool git_scan_resolve(const struct git_scan *scan, const char *base, const char *text,
                      struct path *out);

/* These two keep the original, and tell the user. `what` names the danger in a few words. */
void git_scan_remove(struct git_scan *scan, const char *path, const char *what);
void git_scan_rewrite(struct git_scan *scan, const char *path, struct reader original,
                      struct reader replacement, const char *what);

/* Puts back the folders' permissions. Fails if any operation has. */
bool git_scan_finish(struct git_scan *scan, struct error *error);
