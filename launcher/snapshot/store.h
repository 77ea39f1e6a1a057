/*
 * A project's snapshot store: a folder in our state folder, with an SQLite index.
 *
 * A snapshot is a tree of content-addressed objects, as in git. The rest of this folder:
 *   database      loads SQLite, and runs statements
 *   compression   loads zstd, and compresses
 *   objects       file contents and trees, by their SHA-256
 *   tree          the entries of one folder
 *   catalog       the runs, their snapshots, and the undos that can be redone
 *   scan, skip    read a workspace into trees, and decide what to leave out
 *   worker        works on a store in a child process
 *   take          takes and records one snapshot
 *   prune         removes what `snapshot-keep` does not cover
 *   selection     finds the run that a subcommand means
 *   compare       lists what differs between two snapshots
 *   git_state     reads refs, stashes and the index of a git folder in a snapshot
 *   git_events    says what happened in a git folder
 *   plan          decides what an undo or a redo changes; plan_* know git folders
 *   unreviewed    keeps planted code out of an undo to mid-run
 *   restore       carries out a plan
 *   undo          takes an undo or a redo through those steps, and records it
 */
#pragma once

#include "launcher/snapshot/compression.h"
#include "launcher/snapshot/database.h"
#include "launcher/util/xdg.h"

/* The folder in the state folder that holds all stores. The number is the version of the format. */
#define STORE_PARENT "snapshots-1"

struct store {
    char *folder; /* NULL if the store is not open */
    struct database database;
    struct compression compression;
    int index; /* stays open, as closing any descriptor of the file would drop SQLite's locks */
    _Atomic uint64_t written;
    int lock;
    int objects; /* the folder of the objects that are too large for the index */
};

#define AUTO_STORE __attribute__((cleanup(store_close)))

/* Returns the path of the store of the project at `root`. The store need not exist. */
char *store_folder(const struct xdg_dirs *xdg, const char *root);

/*
 * Returns the path of the link that leads to the store last used for `workspace`. A command can
 * change which project a folder belongs to, by removing or making a `.git`.
 */
char *store_workspace_link(const struct xdg_dirs *xdg, const char *workspace);

bool store_exists(const char *folder);

/* Opens a store, and creates it if there is none. */
bool store_open(const char *folder, struct store *out, struct error *error);

/* Waits until no other process changes the store. A long wait is announced unless `quiet`. */
bool store_lock(struct store *store, bool quiet, struct error *error);
void store_unlock(struct store *store);

/* Has the disk write the index now and then, so that the commit has little to wait for. */
void store_expect_write(struct store *store, size_t size);

/* Returns the bytes of the index and of all object files. */
uint64_t store_size(const struct store *store);

void store_close(struct store *store);
