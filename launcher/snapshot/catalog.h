/* The runs of a store, their snapshots, and the undos that have not been redone. */
#pragma once

#include "launcher/fs/protect_rules.h"
#include "launcher/snapshot/tree.h"

struct snapshot_run {
    char *name;
    char *project; /* its root */
    char *workspace;
    char *checkout;          /* the top of the working tree, or else the workspace */
    char *repository;        /* the git folder that all worktrees share, or "" */
    char *git_folder;        /* the git folder of this worktree, or "" */
    char *command;           /* one line, with secrets masked; not escaped */
    struct strings excludes; /* absolute patterns */
    struct protect_rules protect;
};

#define AUTO_SNAPSHOT_RUN __attribute__((cleanup(catalog_free_run)))

/* These values are stored. */
enum snapshot_kind {
    SNAPSHOT_BEFORE,
    SNAPSHOT_DURING,
    SNAPSHOT_AFTER,
    SNAPSHOT_RESTORE, /* taken by `undo` or `redo` */
};

struct snapshot {
    int64_t number; /* 0 if there is no such snapshot */
    enum snapshot_kind kind;
    int64_t time_ms;
    struct tree_entry top; /* a folder with no name */
};

struct snapshots {
    struct snapshot *items; /* oldest first */
    size_t count;
};

#define AUTO_SNAPSHOTS __attribute__((cleanup(catalog_free_snapshots)))

/* One undo. Each number is that of a snapshot. */
struct undo_record {
    int64_t number; /* 0 if there is no such undo */
    int64_t target;
    int64_t before;
    int64_t after;       /* 0 until the undo is complete */
    int64_t redo_before; /* 0 until a redo has begun */
};

bool catalog_add_run(struct store *store, const struct snapshot_run *run, struct error *error);

/* Removes a run with its snapshots, and leaves their objects to prune_store(). */
bool catalog_remove_run(struct store *store, const char *name, struct error *error);

/* Lists the names of the runs, the latest first. */
bool catalog_list_runs(struct store *store, struct strings *out, struct error *error);

bool catalog_read_run(struct store *store, const char *name, struct snapshot_run *out,
                      struct error *error);

/* Sets `snapshot->number`. */
bool catalog_add_snapshot(struct store *store, const char *run, struct snapshot *snapshot,
                          struct error *error);

bool catalog_remove_snapshot(struct store *store, int64_t number, struct error *error);

bool catalog_list_snapshots(struct store *store, const char *run, struct snapshots *out,
                            struct error *error);

/* Returns the latest snapshot of this kind, or NULL. */
const struct snapshot *catalog_last(const struct snapshots *snapshots, enum snapshot_kind kind);

/* Returns the snapshot of this number, or NULL. */
const struct snapshot *catalog_numbered(const struct snapshots *snapshots, int64_t number);

/* Finds the latest snapshot of a workspace that was not taken during a run. */
bool catalog_latest_snapshot(struct store *store, const char *workspace, struct snapshot *out,
                             struct error *error);

bool catalog_last_undo(struct store *store, const char *run, struct undo_record *out,
                       struct error *error);

/* Adds the record if its number is 0, and otherwise updates it. */
bool catalog_save_undo(struct store *store, const char *run, struct undo_record *record,
                       struct error *error);

bool catalog_remove_undo(struct store *store, int64_t number, struct error *error);

void catalog_free_run(struct snapshot_run *run);
void catalog_free_snapshots(struct snapshots *snapshots);
