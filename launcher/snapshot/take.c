#include "launcher/snapshot/take.h"

#include "common/clock.h"
#include "launcher/snapshot/compare.h"
#include "launcher/util/print.h"

struct progress {
    bool is_wanted;
    bool is_shown;
};

static void show_progress(const struct scan_totals *totals, void *context)
{
    struct progress *progress = context;
    if (!progress->is_wanted)
        return;
    char bytes[PRINT_CELL_SIZE];
    print_format_bytes(totals->bytes, bytes);
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "\rsbx-net: taking a snapshot: %" PRIu64 " files, %s\033[K", totals->files,
                bytes);
    else if (!progress->is_shown)
        error_report("taking a snapshot: %" PRIu64 " files and %s so far", totals->files, bytes);
    progress->is_shown = true;
}

static bool scan(struct store *store, struct scan_request request, bool shows_progress,
                 struct take_result *out, struct error *error)
{
    AUTO_FREE char *folder = memory_format("%s/../..", store->folder);
    AUTO_FREE char *state = realpath(folder, NULL);
    struct progress progress = {.is_wanted = shows_progress};
    request.state = state ? state : folder;
    request.show_progress = show_progress;
    request.context = &progress;
    const bool scanned = scan_workspace(store, &request, &out->snapshot.top, &out->totals, error);
    if (progress.is_shown && isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
    return scanned;
}

static bool take_first(struct store *store, const struct snapshot_run *run, bool shows_progress,
                       struct take_result *out, struct error *error)
{
    struct snapshot latest;
    if (!catalog_latest_snapshot(store, run->workspace, &latest, error))
        return false;
    const struct scan_request request = {.run = run,
                                         .previous = latest.number ? &latest.top : NULL};
    if (!scan(store, request, shows_progress, out, error))
        return false;
    return catalog_add_run(store, run, error);
}

/*
 * A command can keep a file mapped, and write to it with no new ctime. So the stamps of a snapshot
 * from mid-run serve only for the next one in mid-run.
 */
static const struct snapshot *choose_previous(const struct snapshots *earlier,
                                              enum snapshot_kind kind)
{
    const struct snapshot *previous = &earlier->items[earlier->count - 1];
    while (kind != SNAPSHOT_DURING && previous->kind == SNAPSHOT_DURING &&
           previous > earlier->items)
        previous--;
    return previous;
}

static bool take_later(struct store *store, const struct snapshot_run *run, bool shows_progress,
                       struct take_result *out, struct error *error)
{
    AUTO_SNAPSHOTS struct snapshots earlier = {0};
    if (!catalog_list_snapshots(store, run->name, &earlier, error))
        return false;
    const struct snapshot *previous = choose_previous(&earlier, out->snapshot.kind);
    const struct scan_request request = {
        .run = run, .previous = &previous->top, .baseline = &earlier.items[0].top};
    if (!scan(store, request, shows_progress, out, error))
        return false;
    if (out->snapshot.kind != SNAPSHOT_DURING)
        return true;
    AUTO_DIFFERENCES struct differences differences = {0};
    if (!compare_folders(store, "", &previous->top, &out->snapshot.top, &differences, error))
        return false;
    out->is_new = differences.count > 0;
    if (!out->is_new)
        out->snapshot = *previous;
    return true;
}

static bool take_and_commit(struct store *store, const struct snapshot_run *run,
                            bool shows_progress, struct take_result *out, struct error *error)
{
    const bool taken = out->snapshot.kind == SNAPSHOT_BEFORE
                           ? take_first(store, run, shows_progress, out, error)
                           : take_later(store, run, shows_progress, out, error);
    if (!taken)
        return false;
    if (!out->is_new)
        return true;
    if (!catalog_add_snapshot(store, run->name, &out->snapshot, error))
        return false;
    return database_script(&store->database, "COMMIT", error);
}

bool take_snapshot(struct store *store, const struct snapshot_run *run, enum snapshot_kind kind,
                   bool shows_progress, struct take_result *out, struct error *error)
{
    const int64_t started_ms = clock_ms();
    *out = (struct take_result){.snapshot = {.kind = kind, .time_ms = clock_real_ms()},
                                .is_new = true};
    if (!database_script(&store->database, "BEGIN IMMEDIATE", error))
        return false;
    const bool taken = take_and_commit(store, run, shows_progress, out, error);
    if (!taken || !out->is_new) {
        database_script(&store->database, "ROLLBACK", NULL);
        objects_remove_unlisted(store, NULL);
    }
    out->duration_ms = clock_ms() - started_ms;
    return taken;
}
