/*
 * Finds and logs the file accesses that the sandbox refuses. A notification comes before its call
 * and never has the result, so the mount plan is asked instead.
 *
 * The command can read its own log. So nothing here looks at the host's files: a hidden path is
 * logged in the same way whether or not it exists.
 */
#pragma once

#include "audit/audit.h"
#include "launcher/fs/mount_plan.h"
#include "launcher/trace/tracee.h"

enum { FILES_MAX_REFUSALS = 10000 };

enum file_use {
    FILE_READ,
    FILE_MODIFY,  /* needs the file to exist */
    FILE_WRITE,   /* creates the file if it is missing */
    FILE_MAKE,    /* needs the name to be free */
    FILE_REMOVE,  /* needs the name to exist */
    FILE_REPLACE, /* takes the name, whether or not it exists */
};

struct file_refusal {
    char *path;
    enum file_use use;
    bool is_hidden;
};

struct files {
    const struct audit *audit;
    const struct strings *secrets; /* the values to mask */
    const struct mount_plan *plan;
    void *known;                   /* a tsearch tree of the refusals */
    struct file_refusal *refusals; /* room for FILES_MAX_REFUSALS, so that none moves */
    size_t count;
    uint64_t unlogged;
};

/* Logs this use of an absolute path, if the sandbox refuses it and it is not logged yet. */
void files_check(struct files *files, const struct tracee *tracee, int root, const char *path,
                 enum file_use use);
