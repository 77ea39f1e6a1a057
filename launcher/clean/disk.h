/*
 * Measures and removes trees that a sandboxed command may have written. Neither follows a link or
 * enters a mount, and both handle any depth with a few descriptors.
 */
#pragma once

#include "common/memory.h"

#include <stdint.h>

struct disk_usage {
    uint64_t bytes;    /* on the disk */
    int64_t newest_ms; /* the latest time of modification */
    bool is_partial;   /* some folder could not be read, so there may be more */
    bool has_mount;
};

/* Changes nothing, so a folder that is closed to its owner is not counted. */
struct disk_usage disk_measure(const char *path);

/* Opens closed folders. After a failure it removes all that it can, and reports the first. */
bool disk_remove(const char *path, struct error *error);

/* Lists the paths in a folder, sorted. A folder that does not exist has none. */
bool disk_list(const char *folder, struct strings *out, struct error *error);
