/* Runs SQL statements. SQLite is loaded on demand, because most runs take no snapshot. */
#pragma once

#include "common/error.h"
#include "common/reader.h"

#include <pthread.h>

struct database {
    struct sqlite3 *connection;
    char *path;
    struct cached_statement *statements;
    size_t statement_count;
    pthread_mutex_t mutex; /* held from database_query() to database_end() */
};

enum sql_type { SQL_END, SQL_NUMBER, SQL_TEXT, SQL_BYTES };

struct sql_value {
    enum sql_type type;
    int64_t number;
    struct reader bytes;
};

#define SQL_OF_NUMBER(value)                           \
    {                                                  \
        .type = SQL_NUMBER, .number = (int64_t)(value) \
    }
#define SQL_OF_TEXT(text)                          \
    {                                              \
        .type = SQL_TEXT, .bytes = reader_of(text) \
    }
#define SQL_OF_BYTES(data, length)                                    \
    {                                                                 \
        .type = SQL_BYTES, .bytes = {(const char *)(data), (length) } \
    }

/* The values of a statement's parameters, in order. */
#define SQL_VALUES(...) ((const struct sql_value[]){__VA_ARGS__, {.type = SQL_END}})

struct sql_rows {
    struct database *database;
    struct sqlite3_stmt *statement;
    int status;
};

bool database_open(const char *path, struct database *out, struct error *error);

/* Runs any number of statements that have no parameters. */
bool database_script(struct database *database, const char *sql, struct error *error);

/*
 * Starts a statement. `sql` must be a constant, and `values` may be NULL. The bytes of the values
 * must last until database_end(), and no other statement may start before it.
 */
struct sql_rows database_query(struct database *database, const char *sql,
                               const struct sql_value *values);

/* Moves to the next row. Returns false at the end, and after a failure. */
bool database_next(struct sql_rows *rows);

/* These two read a column of the current row. The bytes are valid until the next row. */
int64_t database_number(const struct sql_rows *rows, int column);
struct reader database_bytes(const struct sql_rows *rows, int column);

/* Ends a statement, and tells whether all of its steps succeeded. */
bool database_end(struct sql_rows *rows, struct error *error);

/* Runs a statement that returns no rows. */
bool database_run(struct database *database, const char *sql, const struct sql_value *values,
                  struct error *error);

/* Runs a statement, and stores the number in its first row. With no row, `out` becomes 0. */
bool database_ask(struct database *database, const char *sql, const struct sql_value *values,
                  int64_t *out, struct error *error);

void database_close(struct database *database);
