#include "launcher/snapshot/undo.h"

#include "launcher/snapshot/restore.h"
#include "launcher/snapshot/take.h"
#include "launcher/snapshot/unreviewed.h"

#include <inttypes.h>

/* The name stays the same when a restore is resumed, so that a leftover file is found. */
static char *temporary_name(const struct undo *undo)
{
    const struct snapshot *first =
        catalog_numbered(&undo->selection->snapshots, undo->record.before);
    return memory_format(".sbx-net-%" PRIx64 ".tmp",
                         (uint64_t)(first ? first->time_ms : undo->current.time_ms));
}

static bool take(const struct undo *undo, struct snapshot *out, struct error *error)
{
    struct selection *selection = undo->selection;
    struct take_result taken;
    if (!take_snapshot(&selection->store, &selection->run, SNAPSHOT_RESTORE, true, &taken, error)) {
        error_prefix(error, "cannot take a snapshot: ");
        return false;
    }
    *out = taken.snapshot;
    return true;
}

/* For a killed run, the first snapshot that an undo took stands for its end. */
static const struct snapshot *find_end(const struct undo *undo)
{
    const struct snapshots *snapshots = &undo->selection->snapshots;
    for (size_t i = 0; i < snapshots->count; i++) {
        if (snapshots->items[i].kind == SNAPSHOT_AFTER ||
            snapshots->items[i].kind == SNAPSHOT_RESTORE)
            return &snapshots->items[i];
    }
    return &undo->current;
}

static const struct snapshot *find_at(const struct snapshots *snapshots, int64_t at_ms)
{
    const struct snapshot *found = &snapshots->items[0];
    for (size_t i = 1; i < snapshots->count; i++) {
        const struct snapshot *snapshot = &snapshots->items[i];
        if (snapshot->time_ms <= at_ms && snapshot->time_ms > found->time_ms)
            found = snapshot;
    }
    return found;
}

static bool choose_target(struct undo *undo, const struct snapshot *end, struct error *error)
{
    struct selection *selection = undo->selection;
    undo->target = *find_at(&selection->snapshots, undo->request->at_ms);
    if (undo->target.kind != SNAPSHOT_DURING)
        return true;
    const struct unreviewed_request request = {&selection->run, &selection->snapshots.items[0].top,
                                               &end->top};
    AUTO_STRINGS struct strings replaced = {0};
    if (!unreviewed_replace(&selection->store, &request, &undo->target.top, &replaced, error))
        return false;
    for (size_t i = 0; i < replaced.count; i++) {
        AUTO_FREE char *line =
            memory_format("the mid-run version of %s, which was not reviewed",
                          selection_relative(&selection->run, replaced.items[i]));
        memory_strings_add(&undo->plan.left_alone, line);
    }
    if (replaced.count > 0)
        undo->target.number = 0;
    return true;
}

static bool choose_versions_to_undo(struct undo *undo, struct versions *tops, struct error *error)
{
    const struct snapshot *end = find_end(undo);
    const struct snapshot *earlier =
        catalog_numbered(&undo->selection->snapshots, undo->record.target);
    undo->was_killed = end->kind != SNAPSHOT_AFTER;
    tops->of[VERSION_SOURCE] = &end->top;
    tops->of[VERSION_EARLIER] = earlier ? &earlier->top : &end->top;
    return choose_target(undo, end, error);
}

static bool choose_versions_to_redo(struct undo *undo, struct versions *tops, struct error *error)
{
    const struct snapshots *snapshots = &undo->selection->snapshots;
    const struct snapshot *before = catalog_numbered(snapshots, undo->record.before);
    const struct snapshot *undone = catalog_numbered(snapshots, undo->record.target);
    const struct snapshot *after = catalog_numbered(snapshots, undo->record.after);
    if (!before || !undone)
        return error_set(error, "run %s has no undo to take back", undo->selection->run.name);
    undo->target = *before;
    tops->of[VERSION_SOURCE] = after ? &after->top : &undone->top;
    tops->of[VERSION_EARLIER] = tops->of[VERSION_SOURCE];
    tops->of[VERSION_UNDONE] = &undone->top;
    return true;
}

static bool make_plan(struct undo *undo, struct error *error)
{
    struct selection *selection = undo->selection;
    AUTO_FREE char *temporary = temporary_name(undo);
    struct plan_request request = {
        .run = &selection->run,
        .tops.of = {[VERSION_TARGET] = &undo->target.top, [VERSION_CURRENT] = &undo->current.top},
        .paths = undo->request->paths,
        .is_redo = undo->request->is_redo,
        .temporary_name = undo->is_resumed ? temporary : NULL,
    };
    const bool chosen = request.is_redo ? choose_versions_to_redo(undo, &request.tops, error)
                                        : choose_versions_to_undo(undo, &request.tops, error);
    if (!chosen)
        return false;
    return plan_make(&selection->store, &request, &undo->plan, error);
}

bool undo_prepare(struct selection *selection, const struct undo_request *request, struct undo *out,
                  struct error *error)
{
    *out = (struct undo){.selection = selection, .request = request};
    struct store *store = &selection->store;
    if (!store_lock(store, false, error))
        return false;
    if (!catalog_list_snapshots(store, selection->run.name, &selection->snapshots, error))
        return false;
    if (!catalog_last_undo(store, selection->run.name, &out->record, error))
        return false;
    out->is_resumed =
        out->record.number != 0 && (out->record.after == 0 || out->record.redo_before != 0);
    if (!take(out, &out->current, error))
        return false;
    return make_plan(out, error);
}

static bool record_start(struct undo *undo, struct error *error)
{
    struct store *store = &undo->selection->store;
    const char *run = undo->selection->run.name;
    if (undo->target.number == 0) {
        if (!catalog_add_snapshot(store, run, &undo->target, error))
            return false;
    }
    struct undo_record *record = &undo->record;
    if (undo->request->is_redo)
        record->redo_before = undo->current.number;
    else if (undo->is_resumed)
        *record = (struct undo_record){record->number, undo->target.number, record->before, 0, 0};
    else
        *record = (struct undo_record){0, undo->target.number, undo->current.number, 0, 0};
    undo->is_recorded = catalog_save_undo(store, run, record, error);
    return undo->is_recorded;
}

static bool record_end(struct undo *undo, struct error *error)
{
    struct store *store = &undo->selection->store;
    if (undo->request->is_redo)
        return catalog_remove_undo(store, undo->record.number, error);
    struct snapshot after;
    if (!take(undo, &after, error))
        return false;
    undo->record.after = after.number;
    return catalog_save_undo(store, undo->selection->run.name, &undo->record, error);
}

bool undo_apply(struct undo *undo, struct strings *moved_aside, struct error *error)
{
    if (plan_is_empty(&undo->plan) && !undo->is_resumed && !undo->request->is_redo)
        return true;
    if (!record_start(undo, error))
        return false;
    AUTO_FREE char *temporary = temporary_name(undo);
    const struct restore_request request = {&undo->selection->run, temporary,
                                            undo->current.time_ms};
    if (!restore_plan(&undo->selection->store, &request, &undo->plan, moved_aside, error))
        return false;
    return record_end(undo, error);
}

void undo_free(struct undo *undo)
{
    if (!undo->selection)
        return;
    if (undo->current.number != 0 && !undo->is_recorded)
        catalog_remove_snapshot(&undo->selection->store, undo->current.number, NULL);
    store_unlock(&undo->selection->store);
    plan_free(&undo->plan);
    *undo = (struct undo){0};
}
