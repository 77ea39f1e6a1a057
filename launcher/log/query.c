#include "launcher/log/query.h"

#include <ctype.h>
#include <time.h>

static bool parse_host(const char *value, void *field, struct error *error)
{
    struct reader text = reader_of(value);
    reader_skip(&text, ".");
    return host_parse_typed(text, field, error);
}

/* An age needs a unit: someone who writes 30 may mean days, and would lose a month of logs. */
bool query_parse_age(const char *value, void *field, struct error *error)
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

static bool parse_since(const char *value, void *field, struct error *error)
{
    int64_t ms;
    if (query_parse_age(value, &ms, NULL))
        ms = 1000 * time(NULL) - ms;
    else if (!parse_time(value, &ms))
        return error_set(
            error, "write an age such as 10m or 2d, or a time such as 14:30 or '2026-01-31 14:30'");
    ms = ms < 0 ? 0 : ms;
    struct tm parts;
    const size_t used =
        strftime(field, ENTRY_TIME_SIZE, "%FT%T", gmtime_r(&(time_t){ms / 1000}, &parts));
    snprintf((char *)field + used, ENTRY_TIME_SIZE - used, ".%03uZ", (unsigned)(ms % 1000));
    return true;
}

#define FIELD(name) offsetof(struct query, name)

const struct option_spec QUERY_FILTERS[] = {
    {"all", NULL, options_flag, FIELD(all), .help = "read the logs of all runs"},
    {"project", NULL, options_flag, FIELD(project),
     .help = "only the runs of this project, in any of its worktrees"},
    {"follow", NULL, options_flag, FIELD(follow), .help = "keep printing until the run ends"},
    {"denied", NULL, options_flag, FIELD(filter.denied), .help = "only refusals"},
    {"host", "HOST", parse_host, FIELD(filter.host),
     .help = "only this host and the names under it"},
    {"since", "WHEN", parse_since, FIELD(filter.since),
     .help = "only from an age (10m, 2d) or a time (14:30) on"},
    {0},
};

const struct option_spec QUERY_REPORTS[] = {
    {"summary", NULL, options_flag, FIELD(summary),
     .help = "connections, bytes and refusals per host"},
    {"suggest", NULL, options_flag, FIELD(suggest),
     .help = "the allowlist lines that were missing"},
    {"runs", NULL, options_flag, FIELD(runs), .help = "list the runs"},
    {"prune", "AGE", query_parse_age, FIELD(prune_ms),
     .help = "remove logs older than, say, 30d; never a live run's"},
    {0},
};
