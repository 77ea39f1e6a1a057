/* The snapshots of a run: one before its command, some while that runs, and one after it. */
#pragma once

#include "launcher/run/logfile.h"
#include "launcher/snapshot/compare.h"
#include "launcher/snapshot/take.h"

struct run_snapshots {
    char *store; /* its folder; NULL if the run takes no snapshots */
    struct snapshot_run run;
    struct take_result before;
    pid_t timer;                 /* the process that takes those in mid-run, or 0 */
    struct error *timer_failure; /* shared with that process; empty if there was none */
    struct change_counts changes;
    size_t git_events;
};

/* Takes the first snapshot, if the settings ask for it. The run's journal must exist. */
bool run_snapshots_begin(struct run_snapshots *snapshots, const struct run_config *config,
                         const struct protect_rules *protect, const char *run, struct error *error);

/* Logs the first snapshot, after the `start` record, and starts taking those in mid-run. */
void run_snapshots_follow(struct run_snapshots *snapshots, const struct run_config *config,
                          const struct audit *audit);

/* Stops taking snapshots in mid-run. */
void run_snapshots_stop(struct run_snapshots *snapshots);

/* Takes the last snapshot, counts the changes, and prunes the store. Reports a failure. */
void run_snapshots_end(struct run_snapshots *snapshots, const struct run_config *config,
                       const struct audit *audit);

/* Removes the first snapshot of a run whose command did not start. */
void run_snapshots_abandon(const struct run_snapshots *snapshots);

/* Prints one line if the run changed anything. */
void run_snapshots_summarise(const struct run_snapshots *snapshots);

void run_snapshots_free(struct run_snapshots *snapshots);
