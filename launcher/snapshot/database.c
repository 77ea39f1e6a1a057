#include "launcher/snapshot/database.h"

#include "common/library.h"
#include "common/memory.h"

#include <sqlite3.h>

#define FUNCTIONS(X)        \
    X(sqlite3_open_v2)      \
    X(sqlite3_close)        \
    X(sqlite3_busy_timeout) \
    X(sqlite3_exec)         \
    X(sqlite3_errmsg)       \
    X(sqlite3_prepare_v2)   \
    X(sqlite3_finalize)     \
    X(sqlite3_reset)        \
    X(sqlite3_step)         \
    X(sqlite3_bind_int64)   \
    X(sqlite3_bind_text64)  \
    X(sqlite3_bind_blob64) X(sqlite3_column_int64) X(sqlite3_column_blob) X(sqlite3_column_bytes)

static struct {
    FUNCTIONS(LIBRARY_POINTER)
} sqlite;

/* A reader waits for a snapshot that is being written, which can take minutes. */
enum { BUSY_TIMEOUT_MS = 30 * 60 * 1000 };

struct cached_statement {
    const char *sql;
    sqlite3_stmt *statement;
};

static bool fail(const struct database *database, struct error *error)
{
    return error_set(error, "%s: %s", database->path, sqlite.sqlite3_errmsg(database->connection));
}

bool database_open(const char *path, struct database *out, struct error *error)
{
    static const char *const NAMES[] = {FUNCTIONS(LIBRARY_NAME) NULL};
    if (!library_load("libsqlite3.so.0", NAMES, &sqlite, error))
        return false;
    *out = (struct database){.path = memory_string(path), .mutex = PTHREAD_MUTEX_INITIALIZER};
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (sqlite.sqlite3_open_v2(path, &out->connection, flags, NULL) != SQLITE_OK)
        return fail(out, error);
    sqlite.sqlite3_busy_timeout(out->connection, BUSY_TIMEOUT_MS);
    return true;
}

bool database_script(struct database *database, const char *sql, struct error *error)
{
    if (sqlite.sqlite3_exec(database->connection, sql, NULL, NULL, NULL) != SQLITE_OK)
        return fail(database, error);
    return true;
}

static int prepare(struct database *database, const char *sql, sqlite3_stmt **out)
{
    for (size_t i = 0; i < database->statement_count; i++) {
        if (database->statements[i].sql == sql) {
            *out = database->statements[i].statement;
            return SQLITE_OK;
        }
    }
    const int status = sqlite.sqlite3_prepare_v2(database->connection, sql, -1, out, NULL);
    if (status == SQLITE_OK)
        MEMORY_APPEND(database->statements, database->statement_count,
                      (struct cached_statement){sql, *out});
    return status;
}

static int bind_value(sqlite3_stmt *statement, int place, const struct sql_value *value)
{
    /* SQLite takes a null pointer for NULL, and not for an empty value. */
    const char *data = value->bytes.data ? value->bytes.data : "";
    if (value->type == SQL_NUMBER)
        return sqlite.sqlite3_bind_int64(statement, place, value->number);
    if (value->type == SQL_TEXT)
        return sqlite.sqlite3_bind_text64(statement, place, data, value->bytes.length,
                                          SQLITE_STATIC, SQLITE_UTF8);
    return sqlite.sqlite3_bind_blob64(statement, place, data, value->bytes.length, SQLITE_STATIC);
}

struct sql_rows database_query(struct database *database, const char *sql,
                               const struct sql_value *values)
{
    pthread_mutex_lock(&database->mutex);
    struct sql_rows rows = {.database = database};
    rows.status = prepare(database, sql, &rows.statement);
    for (int i = 0; rows.status == SQLITE_OK && values && values[i].type != SQL_END; i++)
        rows.status = bind_value(rows.statement, i + 1, &values[i]);
    return rows;
}

bool database_next(struct sql_rows *rows)
{
    if (rows->status == SQLITE_OK || rows->status == SQLITE_ROW)
        rows->status = sqlite.sqlite3_step(rows->statement);
    return rows->status == SQLITE_ROW;
}

int64_t database_number(const struct sql_rows *rows, int column)
{
    return sqlite.sqlite3_column_int64(rows->statement, column);
}

struct reader database_bytes(const struct sql_rows *rows, int column)
{
    const char *data = sqlite.sqlite3_column_blob(rows->statement, column);
    if (!data)
        return reader_of("");
    return (struct reader){data, (size_t)sqlite.sqlite3_column_bytes(rows->statement, column)};
}

bool database_end(struct sql_rows *rows, struct error *error)
{
    const bool succeeded = rows->status == SQLITE_ROW || rows->status == SQLITE_DONE;
    if (!succeeded)
        fail(rows->database, error);
    sqlite.sqlite3_reset(rows->statement);
    pthread_mutex_unlock(&rows->database->mutex);
    return succeeded;
}

bool database_run(struct database *database, const char *sql, const struct sql_value *values,
                  struct error *error)
{
    struct sql_rows rows = database_query(database, sql, values);
    database_next(&rows);
    return database_end(&rows, error);
}

bool database_ask(struct database *database, const char *sql, const struct sql_value *values,
                  int64_t *out, struct error *error)
{
    struct sql_rows rows = database_query(database, sql, values);
    *out = database_next(&rows) ? database_number(&rows, 0) : 0;
    return database_end(&rows, error);
}

void database_close(struct database *database)
{
    for (size_t i = 0; i < database->statement_count; i++)
        sqlite.sqlite3_finalize(database->statements[i].statement);
    if (database->connection)
        sqlite.sqlite3_close(database->connection);
    free(database->statements);
    free(database->path);
    *database = (struct database){0};
}
