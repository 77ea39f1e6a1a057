/*
 * Goes through the snapshots from the most to the least valuable, and marks the objects of each.
 * One whose new objects do not fit in the size is removed. Then the unmarked objects are.
 */
#include "launcher/snapshot/prune.h"

#include "common/clock.h"
#include "launcher/snapshot/catalog.h"

/* Two, so that what one run wrote cannot push that run out when the next one ends. */
enum { RUNS_KEPT_PER_WORKSPACE = 2 };

struct pruning {
    struct store *store;
    const struct prune_policy *policy;
    struct prune_result *result;
    uint64_t marked_bytes;
    struct error *error;
};

static bool script(const struct pruning *pruning, const char *sql)
{
    return database_script(&pruning->store->database, sql, pruning->error);
}

static bool ask(const struct pruning *pruning, const char *sql, const struct sql_value *values,
                int64_t *out)
{
    return database_ask(&pruning->store->database, sql, values, out, pruning->error);
}

static bool mark_entry(struct pruning *pruning, const struct tree_entry *entry)
{
    if (entry->kind == TREE_SKIPPED || entry->kind == TREE_FIFO)
        return true;
    /* A file can have the bytes of a tree, so the mark says as which of the two it was seen. */
    if (!database_run(&pruning->store->database, "INSERT OR IGNORE INTO temp.marks VALUES (?, ?)",
                      SQL_VALUES(SQL_OF_ID(&entry->id), SQL_OF_NUMBER(tree_is_folder(entry))),
                      pruning->error))
        return false;
    /* A RETURNING clause would need SQLite 3.35, and RHEL 9 has 3.34. */
    int64_t is_new;
    if (!ask(pruning, "SELECT changes()", NULL, &is_new))
        return false;
    if (!is_new)
        return true;
    int64_t size;
    if (!ask(pruning, "SELECT stored_size FROM objects WHERE id = ?",
             SQL_VALUES(SQL_OF_ID(&entry->id)), &size))
        return false;
    pruning->marked_bytes += (uint64_t)size;
    AUTO_TREE struct tree tree = {0};
    if (!tree_read(pruning->store, entry, &tree, pruning->error))
        return false;
    for (size_t i = 0; i < tree.count; i++) {
        if (!mark_entry(pruning, &tree.entries[i]))
            return false;
    }
    return true;
}

/* Marks `count` snapshots, or none of them if they do not fit. */
static bool mark_together(struct pruning *pruning, const struct snapshot *snapshots, size_t count,
                          bool must_stay, bool *fits)
{
    const uint64_t bytes_before = pruning->marked_bytes;
    if (!script(pruning, "SAVEPOINT marks"))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (count > 1 && snapshots[i].kind == SNAPSHOT_DURING)
            continue;
        if (!mark_entry(pruning, &snapshots[i].top))
            return false;
    }
    *fits = must_stay || pruning->marked_bytes <= pruning->policy->keep.size;
    if (*fits)
        return script(pruning, "RELEASE marks");
    pruning->marked_bytes = bytes_before;
    return script(pruning, "ROLLBACK TO marks; RELEASE marks");
}

static bool remove_run(const struct pruning *pruning, const char *run,
                       const struct snapshots *snapshots)
{
    pruning->result->runs++;
    pruning->result->snapshots += snapshots->count;
    return catalog_remove_run(pruning->store, run, pruning->error);
}

static bool is_live(const struct pruning *pruning, const char *run)
{
    return memory_strings_have(pruning->policy->live, run);
}

static bool remove_if_expired(struct pruning *pruning, const char *run,
                              const struct snapshots *snapshots)
{
    const int64_t age_ms = clock_real_ms() - snapshots->items[snapshots->count - 1].time_ms;
    const bool is_expired = pruning->policy->removes_all || age_ms > pruning->policy->keep.age_ms;
    if (!is_expired || is_live(pruning, run))
        return true;
    return remove_run(pruning, run, snapshots);
}

static bool must_stay(const struct pruning *pruning, const char *run, bool *out)
{
    int64_t later_runs;
    if (!ask(pruning,
             "SELECT count(*) FROM runs AS later JOIN runs AS this USING (workspace)"
             " WHERE this.name = ? AND later.number > this.number",
             SQL_VALUES(SQL_OF_TEXT(run)), &later_runs))
        return false;
    *out = later_runs < RUNS_KEPT_PER_WORKSPACE || is_live(pruning, run);
    return true;
}

static bool mark_if_it_must_stay(struct pruning *pruning, const char *run,
                                 const struct snapshots *snapshots)
{
    bool stays;
    if (!must_stay(pruning, run, &stays))
        return false;
    if (!stays)
        return true;
    return mark_together(pruning, snapshots->items, snapshots->count, true, &stays);
}

static bool mark_or_remove(struct pruning *pruning, const char *run,
                           const struct snapshots *snapshots)
{
    bool stays;
    if (!must_stay(pruning, run, &stays))
        return false;
    if (!mark_together(pruning, snapshots->items, snapshots->count, stays, &stays))
        return false;
    if (stays)
        return true;
    return remove_run(pruning, run, snapshots);
}

static bool mark_or_remove_mid_run(struct pruning *pruning, const char *run,
                                   const struct snapshots *snapshots)
{
    for (size_t i = snapshots->count; i > 0; i--) {
        const struct snapshot *snapshot = &snapshots->items[i - 1];
        if (snapshot->kind != SNAPSHOT_DURING)
            continue;
        int64_t undos;
        if (!ask(pruning, "SELECT count(*) FROM undos WHERE run = ? AND target = ?",
                 SQL_VALUES(SQL_OF_TEXT(run), SQL_OF_NUMBER(snapshot->number)), &undos))
            return false;
        bool fits;
        if (!mark_together(pruning, snapshot, 1, undos > 0, &fits))
            return false;
        if (fits)
            continue;
        pruning->result->snapshots++;
        if (!catalog_remove_snapshot(pruning->store, snapshot->number, pruning->error))
            return false;
    }
    return true;
}

/* Calls `step` for each run, the latest first. */
static bool each_run(struct pruning *pruning,
                     bool (*step)(struct pruning *, const char *, const struct snapshots *))
{
    AUTO_STRINGS struct strings runs = {0};
    if (!catalog_list_runs(pruning->store, &runs, pruning->error))
        return false;
    for (size_t i = 0; i < runs.count; i++) {
        AUTO_SNAPSHOTS struct snapshots snapshots = {0};
        if (!catalog_list_snapshots(pruning->store, runs.items[i], &snapshots, pruning->error))
            return false;
        if (!step(pruning, runs.items[i], &snapshots))
            return false;
    }
    return true;
}

static bool sweep(struct pruning *pruning)
{
    int64_t bytes;
    if (!ask(pruning,
             "SELECT sum(stored_size) FROM objects WHERE number IN (SELECT number FROM objects"
             " WHERE id NOT IN (SELECT id FROM temp.marks))",
             NULL, &bytes))
        return false;
    pruning->result->bytes = (uint64_t)bytes;
    if (pruning->policy->is_dry_run)
        return true;
    return script(pruning, "DELETE FROM objects WHERE number IN (SELECT number FROM objects"
                           " WHERE id NOT IN (SELECT id FROM temp.marks));"
                           "DROP TABLE temp.marks; PRAGMA incremental_vacuum");
}

static bool prune(struct pruning *pruning)
{
    if (!each_run(pruning, remove_if_expired))
        return false;
    if (pruning->result->runs == 0 && store_size(pruning->store) <= pruning->policy->keep.size)
        return true;
    if (!script(pruning, "CREATE TEMP TABLE marks (id BLOB, is_tree INTEGER, PRIMARY KEY (id, "
                         "is_tree)) WITHOUT ROWID"))
        return false;
    if (!each_run(pruning, mark_if_it_must_stay))
        return false;
    if (!each_run(pruning, mark_or_remove))
        return false;
    if (!each_run(pruning, mark_or_remove_mid_run))
        return false;
    return sweep(pruning);
}

bool prune_store(struct store *store, const struct prune_policy *policy, struct prune_result *out,
                 struct error *error)
{
    *out = (struct prune_result){0};
    struct pruning pruning = {.store = store, .policy = policy, .result = out, .error = error};
    if (!objects_remove_unlisted(store, error))
        return false;
    if (!script(&pruning, "BEGIN IMMEDIATE"))
        return false;
    const bool pruned = prune(&pruning);
    if (!pruned || policy->is_dry_run) {
        database_script(&store->database, "ROLLBACK", NULL);
        return pruned;
    }
    if (!script(&pruning, "COMMIT"))
        return false;
    return objects_remove_unlisted(store, error);
}
