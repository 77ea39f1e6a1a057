/*
 * A folder in our state folder where a run records, before its command starts, what the review at
 * its end will need. The run holds a lock on the folder, so one with no lock is that of a killed
 * run.
 */
#pragma once

#include "common/buffer.h"
#include "common/memory.h"
#include "launcher/util/xdg.h"

struct journal {
    char *folder; /* NULL if there is none */
    int lock;
};

bool journal_create(const struct xdg_dirs *xdg, const char *run, const char *workspace,
                    struct journal *out, struct error *error);

struct live_runs {
    struct strings names;
    struct strings workspaces; /* in the same order */
};

#define AUTO_LIVE_RUNS __attribute__((cleanup(journal_free_live_runs)))

/* Lists the runs that hold the lock of their journal, in all projects. */
struct live_runs journal_live_runs(const struct xdg_dirs *xdg);

void journal_free_live_runs(struct live_runs *live);

/* The names of the runs that have a journal, oldest first. */
struct strings journal_list(const struct xdg_dirs *xdg);

/* Locks a run's journal. Fails if the run is live, or another process is reviewing it. */
bool journal_take_over(const struct xdg_dirs *xdg, const char *run, struct journal *out);

/* Reads a step's file in a journal. A missing file leaves `out` empty. */
bool journal_read(const char *folder, const char *name, size_t limit, struct buffer *out,
                  struct error *error);

/* Removes the folder with its files. */
void journal_remove(struct journal *journal);

/* Unlocks the folder and leaves it, so that the next command reviews the run again. */
void journal_close(struct journal *journal);
