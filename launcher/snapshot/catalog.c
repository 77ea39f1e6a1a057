#include "launcher/snapshot/catalog.h"

#include "launcher/review/protect_record.h"

static char *column_text(const struct sql_rows *rows, int column)
{
    const struct reader text = database_bytes(rows, column);
    return memory_checked(strndup(text.data, text.length));
}

bool catalog_add_run(struct store *store, const struct snapshot_run *run, struct error *error)
{
    AUTO_BUFFER struct buffer excludes = {0};
    for (size_t i = 0; i < run->excludes.count; i++)
        buffer_add(&excludes, run->excludes.items[i], strlen(run->excludes.items[i]) + 1);
    AUTO_BUFFER struct buffer protect = {0};
    protect_record_encode_rules(&run->protect, &protect);
    return database_run(
        &store->database, "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        SQL_VALUES(SQL_OF_TEXT(run->name), SQL_OF_TEXT(run->project), SQL_OF_TEXT(run->workspace),
                   SQL_OF_TEXT(run->checkout), SQL_OF_TEXT(run->repository),
                   SQL_OF_TEXT(run->git_folder), SQL_OF_TEXT(run->command),
                   SQL_OF_BYTES(excludes.memory, excludes.length),
                   SQL_OF_BYTES(protect.memory, protect.length)),
        error);
}

bool catalog_remove_run(struct store *store, const char *name, struct error *error)
{
    return database_run(&store->database, "DELETE FROM runs WHERE name = ?",
                        SQL_VALUES(SQL_OF_TEXT(name)), error);
}

bool catalog_list_runs(struct store *store, struct strings *out, struct error *error)
{
    struct sql_rows rows =
        database_query(&store->database, "SELECT name FROM runs ORDER BY number DESC", NULL);
    while (database_next(&rows)) {
        AUTO_FREE char *name = column_text(&rows, 0);
        memory_strings_add(out, name);
    }
    return database_end(&rows, error);
}

static bool parse_run(const struct sql_rows *rows, struct snapshot_run *out)
{
    char **const texts[] = {&out->name,       &out->project,    &out->workspace, &out->checkout,
                            &out->repository, &out->git_folder, &out->command};
    int column = 0;
    for (; column < (int)COUNT_OF(texts); column++)
        *texts[column] = column_text(rows, column);
    struct reader excludes = database_bytes(rows, column);
    for (struct reader pattern; reader_until(&excludes, '\0', &pattern);)
        memory_strings_add(&out->excludes, pattern.data);
    return protect_record_decode_rules(database_bytes(rows, column + 1), &out->protect);
}

bool catalog_read_run(struct store *store, const char *name, struct snapshot_run *out,
                      struct error *error)
{
    *out = (struct snapshot_run){0};
    struct sql_rows rows = database_query(
        &store->database,
        "SELECT name, project, workspace, checkout, repository, git_folder, command, excludes,"
        " protect FROM runs WHERE name = ?",
        SQL_VALUES(SQL_OF_TEXT(name)));
    const bool found = database_next(&rows) ? parse_run(&rows, out) : false;
    if (!database_end(&rows, error))
        return false;
    if (!found)
        return error_set(error, "the snapshots of run %s are no longer kept", name);
    return true;
}

bool catalog_add_snapshot(struct store *store, const char *run, struct snapshot *snapshot,
                          struct error *error)
{
    if (!database_run(&store->database, "INSERT INTO snapshots VALUES (NULL, ?, ?, ?, ?)",
                      SQL_VALUES(SQL_OF_TEXT(run), SQL_OF_NUMBER(snapshot->kind),
                                 SQL_OF_NUMBER(snapshot->time_ms), SQL_OF_ID(&snapshot->top.id)),
                      error))
        return false;
    return database_ask(&store->database, "SELECT last_insert_rowid()", NULL, &snapshot->number,
                        error);
}

bool catalog_remove_snapshot(struct store *store, int64_t number, struct error *error)
{
    return database_run(&store->database, "DELETE FROM snapshots WHERE number = ?",
                        SQL_VALUES(SQL_OF_NUMBER(number)), error);
}

static struct snapshot parse_snapshot(const struct sql_rows *rows)
{
    return (struct snapshot){
        .number = database_number(rows, 0),
        .kind = (enum snapshot_kind)database_number(rows, 1),
        .time_ms = database_number(rows, 2),
        .top = {.kind = TREE_FOLDER, .id = objects_column_id(rows, 3)},
    };
}

bool catalog_list_snapshots(struct store *store, const char *run, struct snapshots *out,
                            struct error *error)
{
    catalog_free_snapshots(out);
    struct sql_rows rows = database_query(
        &store->database,
        "SELECT number, kind, time_ms, tree FROM snapshots WHERE run = ? ORDER BY number",
        SQL_VALUES(SQL_OF_TEXT(run)));
    while (database_next(&rows))
        MEMORY_APPEND(out->items, out->count, parse_snapshot(&rows));
    if (!database_end(&rows, error))
        return false;
    if (out->count == 0)
        return error_set(error, "the snapshots of run %s are no longer kept", run);
    return true;
}

const struct snapshot *catalog_last(const struct snapshots *snapshots, enum snapshot_kind kind)
{
    for (size_t i = snapshots->count; i > 0; i--) {
        if (snapshots->items[i - 1].kind == kind)
            return &snapshots->items[i - 1];
    }
    return NULL;
}

const struct snapshot *catalog_numbered(const struct snapshots *snapshots, int64_t number)
{
    for (size_t i = 0; i < snapshots->count; i++) {
        if (snapshots->items[i].number == number)
            return &snapshots->items[i];
    }
    return NULL;
}

bool catalog_latest_snapshot(struct store *store, const char *workspace, struct snapshot *out,
                             struct error *error)
{
    struct sql_rows rows = database_query(
        &store->database,
        "SELECT snapshots.number, kind, time_ms, tree FROM snapshots JOIN runs ON run = name"
        " WHERE workspace = ? AND kind != ? ORDER BY snapshots.number DESC LIMIT 1",
        SQL_VALUES(SQL_OF_TEXT(workspace), SQL_OF_NUMBER(SNAPSHOT_DURING)));
    *out = database_next(&rows) ? parse_snapshot(&rows) : (struct snapshot){0};
    return database_end(&rows, error);
}

bool catalog_last_undo(struct store *store, const char *run, struct undo_record *out,
                       struct error *error)
{
    *out = (struct undo_record){0};
    struct sql_rows rows =
        database_query(&store->database,
                       "SELECT number, target, before, after, redo_before FROM undos WHERE run = ?"
                       " ORDER BY number DESC LIMIT 1",
                       SQL_VALUES(SQL_OF_TEXT(run)));
    if (database_next(&rows))
        *out = (struct undo_record){database_number(&rows, 0), database_number(&rows, 1),
                                    database_number(&rows, 2), database_number(&rows, 3),
                                    database_number(&rows, 4)};
    return database_end(&rows, error);
}

bool catalog_save_undo(struct store *store, const char *run, struct undo_record *record,
                       struct error *error)
{
    if (!database_run(&store->database,
                      "INSERT OR REPLACE INTO undos VALUES (nullif(?, 0), ?, ?, ?, ?, ?)",
                      SQL_VALUES(SQL_OF_NUMBER(record->number), SQL_OF_TEXT(run),
                                 SQL_OF_NUMBER(record->target), SQL_OF_NUMBER(record->before),
                                 SQL_OF_NUMBER(record->after), SQL_OF_NUMBER(record->redo_before)),
                      error))
        return false;
    return database_ask(&store->database, "SELECT last_insert_rowid()", NULL, &record->number,
                        error);
}

bool catalog_remove_undo(struct store *store, int64_t number, struct error *error)
{
    return database_run(&store->database, "DELETE FROM undos WHERE number = ?",
                        SQL_VALUES(SQL_OF_NUMBER(number)), error);
}

void catalog_free_run(struct snapshot_run *run)
{
    free(run->name);
    free(run->project);
    free(run->workspace);
    free(run->checkout);
    free(run->repository);
    free(run->git_folder);
    free(run->command);
    memory_strings_free(&run->excludes);
    protect_rules_free(&run->protect);
    *run = (struct snapshot_run){0};
}

void catalog_free_snapshots(struct snapshots *snapshots)
{
    free(snapshots->items);
    *snapshots = (struct snapshots){0};
}
