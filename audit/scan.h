/* Reads the records of a log in turn, in constant memory, even while the log grows. */
#pragma once

#include "common/buffer.h"

#include <jansson.h>

/* A start record holds the command, which can be megabytes long. */
enum { SCAN_MAX_LINE = 16 * 1024 * 1024 };

struct scan {
    int fd;
    uint64_t damaged; /* lines that were skipped */
    int error;        /* the errno of a failed read, or 0 */
    struct buffer pending;
    size_t searched; /* how many pending bytes are known to hold no newline */
    bool overlong;   /* the current line exceeded SCAN_MAX_LINE, and its start was dropped */
};

/*
 * Returns the next record, for the caller to release, or NULL at the end. While the log is
 * `growing`, an unfinished last line is kept for a later call.
 */
json_t *scan_next(struct scan *scan, bool growing);

/* These return a field's value, or "" and 0 if the field is missing or has another type. */
const char *scan_text(const json_t *record, const char *key);
uint64_t scan_number(const json_t *record, const char *key);

/* Closes the file. */
void scan_close(struct scan *scan);

/* Tells whether a run is still writing to this log. */
bool scan_is_live(int fd);
