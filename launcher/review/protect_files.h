/*
 * Reads the protected files. No link is followed, and a folder or file that the command closed with
 * chmod is opened for a moment.
 */
#pragma once

#include "launcher/fs/protect_rules.h"

enum {
    PROTECT_MAX_FILE = 16 << 20,
    PROTECT_MAX_BYTES = 128 << 20, /* in all protected files */
    PROTECT_MAX_ENTRIES = 20000,   /* in one protected folder */
    PROTECT_MAX_DEPTH = 256,
};

struct protect_file {
    char *path;
    mode_t mode;           /* 0 if there is no such file */
    struct buffer content; /* for a link, its target */
    bool is_unread;        /* a file or a whole folder that is past a limit, or cannot be read */
    bool is_script;        /* git on the host runs it */
    size_t root_length;    /* how much of `path` is the protected path that holds the file */
};

struct protect_files {
    struct protect_file *items; /* sorted by path */
    size_t count;
};

#define AUTO_PROTECT_FILES __attribute__((cleanup(protect_files_free)))

/* An open file or folder, whose mode is restored when it is closed. */
struct protect_handle {
    int fd; /* O_PATH; negative, with errno set, if opening failed */
    struct stat status;
    bool is_widened;
};

#define AUTO_PROTECT_HANDLE __attribute__((cleanup(protect_files_close)))

/* Opens an entry of a folder, and gives its owner the `rights`, such as S_IRUSR. */
struct protect_handle protect_files_open(int folder, const char *name, mode_t rights);

/* Opens the folder of an absolute path. With `make`, makes the missing folders with mode 0700. */
struct protect_handle protect_files_open_parent(const char *path, mode_t rights, bool make);

bool protect_files_chmod(const struct protect_handle *handle, mode_t mode);

/* Reads a link, or a regular file of at most PROTECT_MAX_FILE bytes. */
bool protect_files_read(const struct protect_handle *handle, struct buffer *content);

void protect_files_close(struct protect_handle *handle);

/*
 * Lists all that the rules protect, and whatever has taken the place of a folder on the way to such
 * a path. `before` is the list from the start of the run, or an empty one.
 */
struct protect_files protect_files_scan(const struct protect_rules *rules,
                                        const struct protect_files *before);

/* Returns NULL if the list has no such file. */
const struct protect_file *protect_files_find(const struct protect_files *files, const char *path);

bool protect_files_any_inside(const struct protect_files *files, const char *folder);

/* Tells whether two versions are alike in all that matters. NULL stands for a missing file. */
bool protect_files_are_same(const struct protect_file *a, const struct protect_file *b);

/* Tells whether git could have made a file or folder with this mode. */
bool protect_files_is_plain_mode(mode_t mode);

void protect_files_sort(struct protect_files *files);
void protect_files_free(struct protect_files *files);
