#include "launcher/log/query.h"

#include "launcher/util/moment.h"

#include <time.h>

static bool parse_host(const char *value, void *field, struct error *error)
{
    struct reader text = reader_of(value);
    reader_skip(&text, ".");
    return host_parse_typed(text, field, error);
}

static bool parse_since(const char *value, void *field, struct error *error)
{
    int64_t ms;
    if (!moment_parse(value, &ms, error))
        return false;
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
    {"programs", NULL, options_flag, FIELD(filter.programs),
     .help = "only the programs that --trace programs saw start"},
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
    {"prune", "AGE", moment_parse_age, FIELD(prune_ms),
     .help = "remove logs older than, say, 30d; never a live run's"},
    {0},
};
