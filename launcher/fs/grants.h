/*
 * Resolves the paths that the settings name, and checks that no run can change what a later run is
 * granted.
 */
#pragma once

#include "launcher/config/load.h"
#include "launcher/fs/copy_list.h"
#include "launcher/util/path.h"
#include "launcher/util/path_pattern.h"

enum grant_origin {
    GRANT_NAMED,
    GRANT_MATCHED,    /* matched by the line's pattern */
    GRANT_UNSEARCHED, /* a folder that could not be searched for the line's pattern */
};

struct grant {
    struct path path;
    const struct setting *line; /* NULL for a grant that was added for git */
    char *volume_folder;        /* for a volume: the host folder that is mounted at `path` */
    enum grant_origin origin;
};

struct grant_list {
    struct grant *items;
    size_t count;
};

struct pattern_rule {
    const struct setting *line;
    struct path_pattern pattern;
    struct path base; /* the pattern's base folder, with the symlinks that lead there */
    bool has_matched;
};

struct grants {
    const struct config *config;
    char *folder; /* the current folder */
    struct path home;
    struct path state;          /* sbx-net's state folder, which holds the volumes */
    struct grant_list writable; /* the workspace first */
    struct grant_list read;
    struct grant_list readonly;
    struct grant_list hide;
    struct grant_list volumes;
    struct grant_list sockets;
    struct grant_list devices;
    struct pattern_rule *rules; /* in the order of their lines */
    size_t rule_count;
    struct grant_list links; /* symbolic links that a pattern matched */
    struct copy_list *copies;
    size_t copy_count;
};

#define AUTO_GRANTS __attribute__((cleanup(grants_free)))
#define GRANTS_EACH(item, list)                      \
    for (const struct grant *(item) = (list)->items; \
         (item) && (item) < (list)->items + (list)->count; (item)++)

/* Resolves and checks all grants. Fails, with a remedy, if any path forbids starting the run. */
bool grants_resolve(const struct config *config, struct grants *out, struct error *error);

/* Initialises `out` with no grants, for a run without a sandbox. */
bool grants_resolve_none(const struct config *config, struct grants *out, struct error *error);

/* Resolves a path from the user, and refuses a symlink that leads out of a writable folder. */
bool grants_resolve_path(const struct grants *grants, const char *option, const char *text,
                         struct path *out, struct error *error);

/* The symlink check of grants_resolve_path(), for a path that is already resolved. */
bool grants_check_links(const struct grants *grants, const char *option, const struct path *path,
                        struct error *error);

/* Fails for an option. Only warns for a line of a file, which is used in many environments. */
bool grants_refuse_or_warn(const struct setting *line, const struct error *cause,
                           struct error *error);

/* Tells, with a warning, whether a project's line would open a path that `strict` keeps closed. */
bool grants_skip_for_strict(const struct grants *grants, const struct setting *line,
                            const struct path *path);

/* Fails, with a remedy, if the command could change this allowlist. */
bool grants_check_allowlist(const struct grants *grants, const char *path, struct error *error);

const char *grants_workspace(const struct grants *grants);

/* Returns the outermost grant in the list that contains this path, or NULL. */
const struct grant *grants_find_containing(const struct grant_list *list, const char *path);

/* Returns the outermost writable folder that contains this path, or NULL. */
const struct path *grants_writable_root(const struct grants *grants, const char *path);

/* Tells whether the path goes through a symlink that the command could change. */
bool grants_has_writable_link(const struct grants *grants, const struct path *path);

/* Tells whether a readable or writable grant lies at or under this path. */
bool grants_any_inside(const struct grants *grants, const char *path);

/* Tells whether --write, or with `by_read` also --read, names exactly this path. */
bool grants_override(const struct grants *grants, const char *path, bool by_read);

/* Returns PATH without the folders that the command can write, for programs run on the host. */
char *grants_search_path(const struct grants *grants);

void grants_free(struct grants *grants);
