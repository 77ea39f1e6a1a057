/* The paths of a checkout that git cannot write in the sandbox, and why. */
#pragma once

#include "common/buffer.h"
#include "common/memory.h"

/* The values are the letters that stand for them in the wrapper's file. */
enum restriction {
    RESTRICTION_NONE = 'w',
    RESTRICTION_OUTSIDE = 'o', /* outside the workspace */
    RESTRICTION_READONLY = 'r',
    RESTRICTION_HIDDEN = 'h',
    RESTRICTION_REPLACED = 'v', /* the sandbox has something else there, such as a cache */
};

struct restricted_path {
    char *path; /* relative to the checkout, which itself is "" */
    enum restriction restriction;
};

struct restrictions {
    char *git;                     /* the real git */
    char *root;                    /* the checkout */
    char *git_folder;              /* the folder with the checkout's index */
    struct restricted_path *items; /* sorted by path */
    size_t count;
};

#define AUTO_RESTRICTIONS __attribute__((cleanup(restrictions_free)))

/* Paths must be added in sorted order. Adding the last one again replaces it. */
void restrictions_add(struct restrictions *restrictions, const char *path,
                      enum restriction restriction);

/* Returns the restriction of the nearest listed path at or above `path`. */
enum restriction restrictions_of(const struct restrictions *restrictions, const char *path);

/* Tells whether git would find nothing, or something else, in place of the host's file. */
bool restrictions_is_unreadable(enum restriction restriction);

/* Says why the path cannot be written, and on a second line what to do. The caller frees it. */
char *restrictions_explain(const struct restrictions *restrictions, const char *path);

void restrictions_format(const struct restrictions *restrictions, struct buffer *out);
bool restrictions_parse(struct reader bytes, struct restrictions *out);
bool restrictions_read(const char *file, struct restrictions *out, struct error *error);
void restrictions_free(struct restrictions *restrictions);
