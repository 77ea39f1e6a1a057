/*
 * Says which paths are protected: writable during a run, and reviewed when it ends. The rules hold
 * for paths that do not exist yet, and matching them does no I/O.
 */
#pragma once

#include "launcher/fs/grants.h"
#include "launcher/fs/mount_plan.h"

/* The journal stores these numbers. */
enum protect_kind {
    PROTECT_PATH,   /* a `protect` line, or a link on the way to its path */
    PROTECT_EXCEPT, /* a ! line, which takes a path out of the earlier lines of its layer */
    PROTECT_SCRIPT, /* hooks or a program that git on the host runs */
    PROTECT_LIFTED  /* a path that --write names, or that needs no review */
};

struct protect_rule {
    enum protect_kind kind;
    enum layer layer;
    struct path_pattern pattern; /* For a plain path, there is only a base. */
    const struct setting *line;  /* NULL for git's scripts, and in rules read from a journal */
};

struct protect_rules {
    struct protect_rule *items; /* empty if nothing is protected */
    size_t count;
    struct strings trees; /* the outermost writable paths */
};

/* What protects a path: a bit for each layer, and PROTECT_BY_GIT. With 0, nothing does. */
typedef unsigned protect_cover;
enum { PROTECT_BY_GIT = 1 << (LAYER_ADMIN + 1) };

/* Tells whether one of git's scripts is for us to protect. One inside a git folder is not. */
bool protect_rules_take_script(const char *script);

/* Makes the rules from the settings and git's `scripts`, except for what `plan` makes unwritable.
 */
bool protect_rules_make(const struct grants *grants, const struct strings *scripts,
                        const struct mount_plan *plan, struct protect_rules *out,
                        struct error *error);

/* Returns what protects a path, given what protects its folder. */
protect_cover protect_rules_step(const struct protect_rules *rules, protect_cover above,
                                 const char *path, bool is_folder);

/* Returns what protects a resolved path, whether or not the path is writable. */
protect_cover protect_rules_cover(const struct protect_rules *rules, const char *path,
                                  bool is_folder);

/* Returns a rule that protects the path or one of its folders, or NULL if it is not protected. */
const struct protect_rule *protect_rules_find(const struct protect_rules *rules, const char *path,
                                              bool is_folder);

/* Tells whether a rule names a path inside this one or, with `by_wildcard`, can match one. */
bool protect_rules_lead_into(const struct protect_rules *rules, const char *path, bool by_wildcard);

void protect_rules_free(struct protect_rules *rules);
