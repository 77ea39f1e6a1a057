#include "audit/record.h"

#include "common/clock.h"
#include "common/memory.h"
#include "common/text.h"

#include <string.h>
#include <time.h>

json_t *record_string(const char *text)
{
    json_t *value = json_string(text);
    if (value)
        return value;
    const size_t size = TEXT_ESCAPED_SIZE(strlen(text));
    AUTO_FREE char *escaped = memory_zeroed(size);
    text_escape(text, strlen(text), escaped, size);
    return json_string(escaped);
}

static void add(struct buffer *record, const char *text)
{
    buffer_add(record, text, strlen(text));
}

static void add_key(struct buffer *record, const char *key)
{
    char *start = buffer_reserve(record, strlen(key) + sizeof ",\"\":");
    char *end = stpcpy(start, record->length ? ",\"" : "{\"");
    end = stpcpy(stpcpy(end, key), "\":");
    record->length += (size_t)(end - start);
}

static void add_digits(struct buffer *record, uint64_t number)
{
    char digits[sizeof "18446744073709551615"];
    size_t count = 0;
    for (; number > 0 || count == 0; number /= 10)
        digits[sizeof digits - ++count] = (char)('0' + number % 10);
    buffer_add(record, digits + sizeof digits - count, count);
}

/* Writes exactly `count` digits, and returns their end. */
static char *put_digits(char *out, int number, size_t count)
{
    for (size_t i = count; i > 0; i--, number /= 10)
        out[i - 1] = (char)('0' + number % 10);
    return out + count;
}

void record_time(struct buffer *record, const char *key, int64_t ms)
{
    const time_t seconds = ms / 1000;
    struct tm parts;
    gmtime_r(&seconds, &parts);
    /* strftime would take longer than the rest of the record. */
    char text[] = "\"YYYY-MM-DDThh:mm:ss.fffZ\"";
    char *next = put_digits(text + 1, parts.tm_year + 1900, 4);
    next = put_digits(next + 1, parts.tm_mon + 1, 2);
    next = put_digits(next + 1, parts.tm_mday, 2);
    next = put_digits(next + 1, parts.tm_hour, 2);
    next = put_digits(next + 1, parts.tm_min, 2);
    next = put_digits(next + 1, parts.tm_sec, 2);
    put_digits(next + 1, (int)(ms % 1000), 3);
    add_key(record, key);
    add(record, text);
}

struct buffer record_begin(unsigned version, const char *run, const char *event)
{
    struct buffer record = {0};
    record_number(&record, "v", version);
    record_time(&record, "time", clock_real_ms());
    record_text(&record, "run", run);
    record_text(&record, "event", event);
    return record;
}

static bool needs_escaping(const char *text)
{
    while (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\')
        text++;
    return *text != '\0';
}

void record_text(struct buffer *record, const char *key, const char *text)
{
    if (!text)
        return;
    if (needs_escaping(text)) {
        record_value(record, key, record_string(text));
        return;
    }
    add_key(record, key);
    add(record, "\"");
    add(record, text);
    add(record, "\"");
}

void record_number(struct buffer *record, const char *key, uint64_t number)
{
    add_key(record, key);
    add_digits(record, number);
}

void record_value(struct buffer *record, const char *key, json_t *value)
{
    AUTO_FREE char *text =
        memory_checked(json_dumps(value, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_ENCODE_ANY));
    json_decref(value);
    add_key(record, key);
    add(record, text);
}

void record_end(struct buffer *record)
{
    add(record, "}\n");
}
