#include "launcher/util/moment.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

/* An age needs a unit: someone who writes 30 may mean days, and would lose a month of logs. */
bool moment_parse_age(const char *value, void *field, struct error *error)
{
    if (!options_duration(value, field, error))
        return false;
    if (*(int64_t *)field != 0 && !isalpha((unsigned char)value[strlen(value) - 1]))
        return error_set(error, "add a unit, as in %sd", value);
    return true;
}

/* Parses a date, a time of today, or both. The time is local unless a zone follows. */
static bool parse_time(const char *value, int64_t *ms)
{
    static const char *const FORMS[] = {"%FT%T", "%F %T", "%FT%R", "%F %R", "%F", "%T", "%R"};
    const time_t now = time(NULL);
    for (size_t i = 0; i < COUNT_OF(FORMS); i++) {
        struct tm parts;
        localtime_r(&now, &parts);
        parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
        parts.tm_isdst = -1;
        char *rest = strptime(value, FORMS[i], &parts);
        if (!rest)
            continue;
        double fraction = 0;
        if (*rest == '.')
            fraction = strtod(rest, &rest);
        const char *end = rest;
        time_t seconds;
        if (*rest) {
            end = strptime(rest, "%z", &parts);
            const long offset = parts.tm_gmtoff; /* timegm resets this field. */
            seconds = timegm(&parts) - offset;
        } else {
            seconds = mktime(&parts);
        }
        *ms = 1000 * seconds + (int64_t)(1000 * fraction + 0.001);
        return end && !*end && fraction < 1;
    }
    return false;
}

bool moment_parse(const char *value, void *field, struct error *error)
{
    int64_t ms;
    if (moment_parse_age(value, &ms, NULL))
        ms = 1000 * time(NULL) - ms;
    else if (!parse_time(value, &ms))
        return error_set(
            error, "write an age such as 10m or 2d, or a time such as 14:30 or '2026-01-31 14:30'");
    *(int64_t *)field = ms < 0 ? 0 : ms;
    return true;
}

bool moment_parse_end(const char *value, void *field, struct error *error)
{
    if (!moment_parse(value, field, error))
        return false;
    if (!strchr(value, '.'))
        *(int64_t *)field += 999;
    return true;
}
