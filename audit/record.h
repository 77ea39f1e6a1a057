/*
 * Formats one record as a line of JSON in plain ASCII. The line is written field by field, because
 * building a JSON tree for each record took a tenth of the time of a short connection.
 */
#pragma once

#include "common/buffer.h"

#include <jansson.h>

/*
 * Makes a JSON string. JSON cannot hold invalid UTF-8, so a text that has any is escaped as \xNN
 * throughout.
 */
json_t *record_string(const char *text);

/* Starts the line with the fields that every record has. */
struct buffer record_begin(unsigned version, const char *run, const char *event);

/* A NULL text leaves the field out. */
void record_text(struct buffer *record, const char *key, const char *text);

void record_number(struct buffer *record, const char *key, uint64_t number);

/* Adds a time, given in milliseconds since 1970, in the form of RFC 3339. */
void record_time(struct buffer *record, const char *key, int64_t ms);

/* Adds any JSON value, and releases the caller's reference. */
void record_value(struct buffer *record, const char *key, json_t *value);

void record_end(struct buffer *record);
