/* `sbx-net log`: streams records through a filter into one of the reports. */
#include "launcher/commands/commands.h"
#include "launcher/commands/shared.h"
#include "launcher/inside/client.h"
#include "launcher/inside/run_records.h"
#include "launcher/log/logdir.h"
#include "launcher/log/origin.h"
#include "launcher/log/query.h"
#include "launcher/log/reports.h"
#include "launcher/log/request_rows.h"
#include "launcher/log/table.h"
#include "launcher/util/print.h"

#include <fcntl.h>
#include <time.h>

/* With --follow, a request that waits this long for its response is shown without one. */
enum { FOLLOW_MS = 100, FOLLOW_INSIDE_MS = 500, SLOW_REQUEST_MS = 2000 };

static const struct usage USAGE = {
    "log",
    "Usage: sbx-net log [OPTIONS] [RUN | FILE]...\n"
    "Reads an audit log, by default the latest run's. The start or end of a run's name will do.\n\n"
    "  sbx-net log --denied\n"
    "  sbx-net log --all --since 7d --summary\n",
    false,
    COMMANDS_USAGE_STATUS,
};

struct report_state {
    const struct query *query;
    bool coloured;
    struct entry_reader entries;
    struct request_rows requests;
    struct traffic_report traffic;
    json_t *rules;
    bool too_many_rules;
};

static void print_row(const struct log_entry *entry, void *context)
{
    const struct report_state *state = context;
    if (!entry_passes(&state->query->filter, entry))
        return;
    if (state->query->filter.programs)
        table_print_program_row(entry, state->coloured);
    else
        table_print_row(entry, state->coloured);
}

static void add_record(struct report_state *state, json_t *record)
{
    const struct query *query = state->query;
    struct log_entry entry;
    entry_read(&state->entries, record, &entry);
    if (!query->summary && !query->suggest && !query->json) {
        request_rows_add(&state->requests, &entry, record);
        return;
    }
    if (!entry_passes(&query->filter, &entry))
        return;
    if (query->summary)
        reports_traffic_add(&state->traffic, &entry);
    else if (query->suggest)
        state->too_many_rules |= !reports_suggest_add(state->rules, &entry);
    else
        print_json(json_incref(record));
}

/* With `may_grow`, the file's last line may still be incomplete. */
static void add_new_records(struct report_state *state, struct scan *scan, bool may_grow)
{
    for (json_t *record = scan_next(scan, may_grow); record; record = scan_next(scan, may_grow)) {
        add_record(state, record);
        json_decref(record);
    }
}

/* A run's own log ends with the run. Any other file may get more runs, and is followed for ever. */
static bool read_log(struct report_state *state, const char *path, bool of_one_run,
                     struct error *error)
{
    struct scan scan = {.fd = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC)};
    if (scan.fd < 0)
        return error_set(error, "cannot read %s: %m", path);
    for (bool following = true; following && !scan.error && !ferror(stdout);) {
        const bool live = scan_is_live(scan.fd);
        following = state->query->follow && (live || !of_one_run);
        add_new_records(state, &scan, live || following);
        request_rows_print_waiting(&state->requests, following ? SLOW_REQUEST_MS : 0);
        fflush(stdout);
        if (following)
            usleep(1000 * FOLLOW_MS);
    }
    if (scan.damaged)
        error_report("%s: skipped %" PRIu64 " damaged line%s", path, scan.damaged,
                     scan.damaged == 1 ? "" : "s");
    scan_close(&scan);
    if (scan.error)
        return error_set(error, "cannot read %s: %s", path, strerror(scan.error));
    return true;
}

static void add_fetched_record(void *state, json_t *record)
{
    add_record(state, record);
}

/* With --follow, this process ends with the run that it is in. */
static bool read_own_run(struct report_state *state, struct error *error)
{
    const bool following = state->query->follow;
    for (uint64_t count = 0;; usleep(1000 * FOLLOW_INSIDE_MS)) {
        if (!run_records_fetch(&count, add_fetched_record, state, error))
            return false;
        request_rows_print_waiting(&state->requests, following ? SLOW_REQUEST_MS : 0);
        fflush(stdout);
        if (!following || ferror(stdout))
            return true;
    }
}

static void print_suggestions(const struct report_state *state)
{
    json_t *lines = json_array();
    for (void *item = json_object_iter(state->rules); item;
         item = json_object_iter_next(state->rules, item)) {
        if (state->query->json)
            json_array_append_new(lines, json_string(json_object_iter_key(item)));
        else
            puts(json_object_iter_key(item));
    }
    if (state->query->json)
        print_json(json_incref(lines));
    json_decref(lines);
    if (state->too_many_rules)
        error_report("these are only the first %d", REPORTS_SUGGEST_MAX_RULES);
}

/* Prints the reports that need all records first. The others are printed as they are read. */
static void print_totals(struct report_state *state)
{
    const struct query *query = state->query;
    if (query->summary && query->json)
        print_json(reports_traffic_as_json(&state->traffic));
    else if (query->summary)
        reports_traffic_print(&state->traffic, state->coloured);
    else if (query->suggest)
        print_suggestions(state);
}

/* With no `logs`, the report is of the run that this process is in. */
static bool print_report(const struct query *query, const struct strings *logs, const char *folder,
                         struct error *error)
{
    struct report_state state = {
        .query = query, .coloured = print_wants_colour(), .rules = json_object()};
    request_rows_init(&state.requests, print_row, &state);
    if (query->filter.programs && !query->json)
        table_print_program_heading();
    else if (!query->summary && !query->suggest && !query->json)
        table_print_heading();
    bool read = logs || read_own_run(&state, error);
    for (size_t i = 0; logs && read && i < logs->count; i++)
        read = read_log(&state, logs->items[i], path_within(logs->items[i], folder), error);
    if (read)
        print_totals(&state);
    entry_reader_free(&state.entries);
    request_rows_free(&state.requests);
    reports_traffic_free(&state.traffic);
    json_decref(state.rules);
    return read;
}

/* `name` is a file, part of a run's name, or NULL for the latest run. */
static bool add_log(const char *folder, const char *name, struct strings *logs, struct error *error)
{
    if (name && logdir_names_file(name)) {
        memory_strings_add(logs, name);
        return true;
    }
    AUTO_FREE char *path = logdir_find(folder, name, error);
    if (!path)
        return false;
    memory_strings_add(logs, path);
    return true;
}

static bool find_project_logs(const struct xdg_dirs *xdg, bool wants_all, struct strings *logs,
                              struct error *error)
{
    AUTO_PROJECT struct project project = {0};
    if (!project_find(xdg, ".", &project, error))
        return false;
    AUTO_STRINGS struct strings all = {0};
    if (!logdir_list(xdg->logs, &all, error))
        return false;
    for (size_t i = 0; i < all.count; i++) {
        const char *log = all.items[wants_all ? i : all.count - 1 - i];
        AUTO_ORIGIN struct origin origin = origin_of_log(xdg, log);
        if (!origin_is_in(xdg, &origin, project.root))
            continue;
        memory_strings_add(logs, log);
        if (!wants_all)
            return true;
    }
    if (!wants_all)
        return error_set(error, "there are no logs yet of the project %s", project.root);
    return true;
}

static bool find_logs(const struct query *query, const struct strings *names,
                      const struct xdg_dirs *xdg, struct strings *logs, struct error *error)
{
    const char *folder = xdg->logs;
    const bool wants_all = query->all || query->runs || query->prune_ms >= 0;
    /* check_usage() has refused names with these options. */
    if (query->project)
        return find_project_logs(xdg, wants_all, logs, error);
    if (wants_all)
        return logdir_list(folder, logs, error);
    if (names->count == 0)
        return add_log(folder, NULL, logs, error);
    for (size_t i = 0; i < names->count; i++) {
        if (!add_log(folder, names->items[i], logs, error))
            return false;
    }
    return true;
}

static bool prune(const struct query *query, const struct strings *logs, struct error *error)
{
    size_t removed = 0;
    const bool done = logdir_prune(logs, query->prune_ms, &removed, error);
    if (query->json)
        print_json(json_pack("{sI}", "removed", (json_int_t)removed));
    else
        print_line("Removed %zu of %zu logs.", removed, logs->count);
    return done;
}

static bool run_query(const struct query *query, const struct strings *names,
                      const struct xdg_dirs *xdg, struct error *error)
{
    AUTO_STRINGS struct strings logs = {0};
    if (!find_logs(query, names, xdg, &logs, error))
        return false;
    if (query->prune_ms >= 0)
        return prune(query, &logs, error);
    if (query->runs) {
        logdir_print(&logs, query->json);
        return true;
    }
    return print_report(query, &logs, xdg->logs, error);
}

/* Inside a sandbox, --all and --project mean its own run too, as it knows of no other. */
static bool query_own_run(const struct query *query, const struct strings *names,
                          struct error *error)
{
    if (query->runs || query->prune_ms >= 0)
        return error_set(error, "--runs and --prune work only outside the sandbox");
    for (size_t i = 0; i < names->count; i++) {
        if (!shared_check_own_run(names->items[i], error))
            return false;
    }
    return print_report(query, NULL, NULL, error);
}

static void check_usage(const struct query *query, size_t name_count)
{
    const struct entry_filter *filter = &query->filter;
    const bool manages = query->runs || query->prune_ms >= 0;
    if (query->summary + query->suggest + query->runs + query->follow + (query->prune_ms >= 0) > 1)
        options_fail(&USAGE, "choose one of --follow, --summary, --suggest, --runs and --prune");
    if (manages && (filter->programs || filter->denied || *filter->host.text || *filter->since))
        options_fail(&USAGE, "--runs and --prune take no filter");
    if (filter->programs &&
        (query->summary || query->suggest || filter->denied || *filter->host.text))
        options_fail(&USAGE,
                     "--programs does not go with --summary, --suggest, --denied or --host");
    if ((manages || query->all) && name_count > 0)
        options_fail(&USAGE, "--all, --runs and --prune are about all runs, so name none");
    if (query->project && name_count > 0)
        options_fail(&USAGE, "--project chooses the runs, so name none");
    if (query->follow && (query->all || name_count > 1))
        options_fail(&USAGE, "--follow reads one log");
}

int commands_log(char *const *arguments)
{
    struct query query = {.prune_ms = -1};
    const struct option_group groups[] = {{"Which records", QUERY_FILTERS, .target = &query},
                                          {"Instead of the table", QUERY_REPORTS, .target = &query},
                                          {NULL, SHARED_JSON_OPTION, .target = &query.json},
                                          {0}};
    tzset();
    AUTO_STRINGS struct strings names = options_parse(&USAGE, groups, arguments);
    check_usage(&query, names.count);
    struct error error;
    if (inside_is_here() && (names.count == 0 || !logdir_names_file(names.items[0])))
        return query_own_run(&query, &names, &error) ? 0 : shared_fail(&error);
    AUTO_XDG struct xdg_dirs xdg = {0};
    if (!xdg_find(&xdg, &error))
        return shared_fail(&error);
    if (!run_query(&query, &names, &xdg, &error))
        return shared_fail(&error);
    return 0;
}
