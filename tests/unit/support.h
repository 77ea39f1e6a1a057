/* What the unit tests share: tables, checked fixtures, a seeded generator and split input. */
#pragma once

#include "allowlist/file.h"
#include "common/memory.h"

#include <criterion/criterion.h>

/*
 * Defines a test that also fails if it leaks. LeakSanitizer's own check comes at exit, when
 * Criterion has already counted the test as passed.
 */
#define TEST(suite, name)                    \
    static void suite##_##name##_body(void); \
    Test(suite, name)                        \
    {                                        \
        suite##_##name##_body();             \
        expect_no_leaks();                   \
    }                                        \
    static void suite##_##name##_body(void)

void expect_no_leaks(void);

/* Walks an array, as in `for (EACH(row, ROWS))`. */
#define EACH(row, table)               \
    typeof(&(table)[0]) row = (table); \
    row < (table) + COUNT_OF(table);   \
    row++

/* A literal as a reader, NUL bytes and all. */
#define BYTES(literal) ((struct reader){.data = (literal), .length = sizeof(literal) - 1})

/* One item of an array, at random. */
#define PICK(table) ((table)[random_below(COUNT_OF(table))])

/* Each test has a process of its own, so each draws the same numbers every time. */
unsigned random_below(unsigned limit);

bool same_bytes(struct reader a, struct reader b);
bool same_text(struct reader bytes, const char *text);
void expect_text(const char *actual, const char *expected, const char *label);

/* The start of some bytes, fit for a message. It lasts until the next call. */
const char *shown(struct reader bytes);

void add_repeated(struct buffer *out, char byte, size_t count);

/* These end the test if their text does not parse. */
struct address address_of(const char *text);
struct host host_of(const char *text);
struct destination destination_of(const char *text);
struct policy *policy_of(const char *text);

typedef enum parse_result stream_parser(struct reader bytes, void *out);

/* Expects each proper prefix to be incomplete, and the whole to parse into `out`. */
void expect_done_at_end(stream_parser *parse, struct reader bytes, void *out);

/* Expects prefixes to be incomplete up to some point, and to give `verdict` from there on. */
void expect_settles(stream_parser *parse, struct reader bytes, void *out,
                    enum parse_result verdict);

/* Makes an empty folder the current one and returns its resolved path. */
const char *scratch_enter(void);

/* Removes that folder: for a test's `.fini`. */
void scratch_remove(void);

void write_file(const char *path, struct reader content);
