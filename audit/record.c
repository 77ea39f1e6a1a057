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
    add(record, record->length ? ",\"" : "{\"");
    add(record, key);
    add(record, "\":");
}

static void add_digits(struct buffer *record, uint64_t number, size_t at_least)
{
    char digits[sizeof "18446744073709551615"];
    size_t count = 0;
    for (; number > 0 || count < at_least; number /= 10)
        digits[sizeof digits - ++count] = (char)('0' + number % 10);
    buffer_add(record, digits + sizeof digits - count, count);
}

void record_time(struct buffer *record, const char *key, int64_t ms)
{
    const time_t seconds = ms / 1000;
    struct tm parts;
    char text[sizeof "\"2000-01-01T00:00:00."];
    add_key(record, key);
    buffer_add(record, text, strftime(text, sizeof text, "\"%FT%T.", gmtime_r(&seconds, &parts)));
    add_digits(record, (uint64_t)ms % 1000, 3);
    add(record, "Z\"");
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
    add_digits(record, number, 1);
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
