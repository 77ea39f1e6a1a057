/* The paths that the settings name, resolved, and checked so that no run can widen the next. */
#pragma once

#include "launcher/config/load.h"
#include "launcher/util/path.h"
#include "launcher/util/path_pattern.h"

enum grant_origin {
    GRANT_NAMED,
    GRANT_MATCHED,    /* by the line's pattern */
    GRANT_UNSEARCHED, /* a folder that could not be searched for that pattern */
};

struct grant {
    struct path path;
    const struct setting *line; /* NULL for what git needs */
    char *store;                /* for a cache or a state: the folder of ours that appears there */
    enum grant_origin origin;
};

struct grant_list {
    struct grant *items;
    size_t count;
};

struct pattern_rule {
    const struct setting *line;
    struct path_pattern pattern;
    struct path base; /* the pattern's, with the links that lead there */
    bool has_matched;
};

struct grants {
    const struct config *config;
    char *folder; /* the current one */
    struct path home;
    struct grant_list writable; /* the workspace first */
    struct grant_list read;
    struct grant_list readonly;
    struct grant_list hide;
    struct grant_list volumes;
    struct grant_list sockets;
    struct pattern_rule *rules; /* in the order of their lines */
    size_t rule_count;
    struct grant_list links; /* symbolic links that a pattern matched */
};

#define AUTO_GRANTS __attribute__((cleanup(grants_free)))
#define GRANTS_EACH(item, list)                      \
    for (const struct grant *(item) = (list)->items; \
         (item) && (item) < (list)->items + (list)->count; (item)++)

/* Fails, saying what to do, for every refusal to start that has to do with paths. */
bool grants_resolve(const struct config *config, struct grants *out, struct error *error);

/* For when there is no sandbox, so that nothing is granted. */
bool grants_resolve_none(const struct config *config, struct grants *out, struct error *error);

/* Resolves one more path from the user, refusing a link that leads out of a writable tree. */
bool grants_resolve_path(const struct grants *grants, const char *option, const char *text,
                         struct path *out, struct error *error);

/* That check of links alone, for a path that is resolved already. */
bool grants_check_links(const struct grants *grants, const char *option, const struct path *path,
                        struct error *error);

/* Refuses an option. A file's line holds in many places, so it only gets a warning. */
bool grants_refuse_or_warn(const struct setting *line, const struct error *cause,
                           struct error *error);

/* Fails, saying what to do, if the command could change this allowlist. */
bool grants_keep_out_list(const struct grants *grants, const char *path, struct error *error);

const char *grants_workspace(const struct grants *grants);

/* The outermost grant of the list that holds this path, or NULL. */
const struct grant *grants_holder(const struct grant_list *list, const char *path);

/* The outermost writable tree that holds this path, or NULL. */
const struct path *grants_writable_tree(const struct grants *grants, const char *path);

/* Tells whether --write, or with `by_read` also --read, names this very path. */
bool grants_override(const struct grants *grants, const char *path, bool by_read);

/* PATH without the folders that the command can write, for what we run outside. */
char *grants_search_path(const struct grants *grants);

void grants_free(struct grants *grants);
