/* Small text helpers, and the escaping that keeps untrusted bytes harmless. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The size of a string that holds `length` bytes if every byte is escaped. */
#define TEXT_ESCAPED_SIZE(length) (4 * (length) + 1)

/* Copies printable ASCII and writes other bytes and the backslash as \xNN, cutting to fit. */
void text_escape(const void *bytes, size_t length, char *out, size_t size);

/* Like text_escape, but keeps printable UTF-8 and backslashes: for paths and commands. */
void text_for_terminal(const char *text, char *out, size_t size);

/* Tells whether a character that iswprint accepts is invisible, or reorders its neighbours. */
bool text_is_invisible(uint32_t c);

/* Copies as much of `text` as fits. */
void text_copy(char *out, size_t size, const char *text);

/* Reads exactly `length` decimal digits as a number no greater than `max`. */
bool text_to_number(const char *text, size_t length, uint64_t max, uint64_t *out);

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* Cuts USER:PASSWORD@ out of every URL in the text. */
void text_drop_userinfo(char *text);
