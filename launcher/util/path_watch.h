/*
 * Lets a process that polls files sleep while they do not change. The process adds its paths, polls
 * once more, and then waits on `fd`. A watch reports one change at most, and does not say which, so
 * the process then goes back to polling. A busy folder thus costs little more than polling does.
 *
 * Folders are watched with dnotify. inotify would take one of the user's 128 instances for each
 * process, which editors and build tools need.
 */
#pragma once

#include "launcher/util/path.h"

enum { PATH_WATCH_MAX_FOLDERS = 256 };

/* All zero is a watch that has not begun. */
struct path_watch {
    bool is_open;
    bool is_complete; /* If false, a change may go unreported, so the caller must keep polling. */
    int fd;           /* readable after a change */
    int signals;
    int files;       /* a fanotify group, or -1 */
    int mount_table; /* or -1 */
    struct strings paths;
    int *folders; /* for each of `paths`; -1 for a folder that is missing */
};

/* Forgets all paths and all changes so far. Blocks SIGIO, which the watch uses. */
void path_watch_begin(struct path_watch *watch);

/* Watches for a change in what a resolved path names, from its ancestor `top` down. */
void path_watch_add_name(struct path_watch *watch, const char *top, const char *path);

/* Watches the entries of a resolved folder and their content, and `depth` levels of subfolders. */
void path_watch_add_folder(struct path_watch *watch, const char *path, unsigned depth);

/* Watches what any absolute path leads to, through links and mounts, and that file's content. */
void path_watch_add_file(struct path_watch *watch, const char *path);

void path_watch_close(struct path_watch *watch);

/* Tells whether a file is on a file system that reports every change. NFS, FUSE and 9p do not. */
bool path_watch_is_supported(int fd);
