/* `sbx-net why`: the latest refusals of a run, each with its cause and the line that lifts it. */
#include "audit/record.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/shared.h"
#include "launcher/commands/why_file.h"
#include "launcher/inside/client.h"
#include "launcher/inside/run_records.h"
#include "launcher/inside/run_rules.h"
#include "launcher/log/logdir.h"
#include "launcher/log/refusals.h"

#include <fcntl.h>
#include <time.h>

static const struct usage USAGE = {
    "why",
    "Usage: sbx-net why [OPTIONS] [RUN | FILE]\n"
    "Shows the latest refusals, each with its cause and the line that would allow it.\n"
    "Inside a sandbox they are that run's, and outside by default the latest run's.\n",
    false,
    COMMANDS_USAGE_STATUS,
};

static void add_record(void *refusals, json_t *record)
{
    refusals_add(refusals, record);
}

static bool read_file(const char *path, struct refusals *refusals, struct error *error)
{
    struct scan scan = {.fd = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC)};
    if (scan.fd < 0)
        return error_set(error, "cannot read %s: %m", path);
    for (json_t *record; (record = scan_next(&scan, true)); json_decref(record))
        refusals_add(refusals, record);
    scan_close(&scan);
    if (scan.error)
        return error_set(error, "cannot read %s: %s", path, strerror(scan.error));
    return true;
}

static bool read_named_log(const char *name, struct refusals *refusals, struct error *error)
{
    if (name && logdir_names_file(name))
        return read_file(name, refusals, error);
    AUTO_XDG struct xdg_dirs xdg = {0};
    if (!xdg_find(&xdg, error))
        return false;
    AUTO_FREE char *path = logdir_find(xdg.logs, name, error);
    return path && read_file(path, refusals, error);
}

static bool read_own_run(const char *name, struct refusals *refusals, struct run_rules *rules,
                         struct error *error)
{
    if (name && !shared_check_own_run(name, error))
        return false;
    if (!run_records_fetch(&(uint64_t){0}, add_record, refusals, error))
        return false;
    return run_rules_fetch(NULL, rules, error);
}

static char *name_traffic(const struct logged_refusal *item)
{
    char target[DESTINATION_TEXT_SIZE];
    host_format_destination(&item->refusal.destination, target);
    if (item->refusal.of_request)
        return memory_format("%s %s on %s", scan_text(item->record, "method"),
                             scan_text(item->record, "path"), target);
    const bool is_lookup = strcmp(scan_text(item->record, "event"), "dns") == 0;
    return memory_format("%s %s", is_lookup ? "looking up" : "connecting to", target);
}

static bool is_allowed_now(const struct run_rules *rules, const struct logged_refusal *item)
{
    const struct destination *destination = &item->refusal.destination;
    const enum reason reason = item->refusal.reason;
    if (!rules->policy || !item->has_valid_host || item->refusal.of_request)
        return false;
    if (!advice_is_unlisted(reason))
        return false;
    if (destination->port == 0)
        return decision_allows(decision_for_name(rules->policy, &destination->host).reason);
    return decision_allows(run_rules_decide(rules, destination).reason);
}

static void describe_traffic(const struct refusals *refusals, const struct logged_refusal *item,
                             const struct run_rules *rules, json_t *out)
{
    AUTO_FREE char *what = name_traffic(item);
    char text[ADVICE_TEXT_SIZE];
    advice_cause(&item->refusal, text);
    json_object_set_new(out, "what", record_string(what));
    json_object_set_new(out, "cause", record_string(*text ? text : scan_text(out, "reason")));
    json_object_set_new(out, "host", record_string(item->refusal.destination.host.text));
    if (item->refusal.destination.port != 0)
        json_object_set_new(out, "port", json_integer(item->refusal.destination.port));
    char rule[RULE_TEXT_SIZE];
    if (is_allowed_now(rules, item)) {
        json_object_set_new(out, "allowed_now", json_true());
    } else if (refusals_suggest_rule(refusals, item, rule)) {
        advice_command(rule, text);
        json_object_set_new(out, "command", record_string(text));
    }
}

/* `rules` has no policy outside the run. */
static json_t *describe(const struct refusals *refusals, const struct logged_refusal *item,
                        const struct run_rules *rules)
{
    static const char *const COPIED[] = {"time", "event", "reason", "rule",      "method",
                                         "path", "refs",  "access", "mutations", "program"};
    json_t *out = json_pack("{sI}", "count", (json_int_t)item->count);
    for (size_t i = 0; i < COUNT_OF(COPIED); i++)
        json_object_set(out, COPIED[i], json_object_get(item->record, COPIED[i]));
    if (item->is_of_file)
        why_file_describe(item->record, rules->policy != NULL, out);
    else
        describe_traffic(refusals, item, rules, out);
    return out;
}

static void print_refusal(const json_t *item, bool is_own_run)
{
    char time[PRINT_CELL_SIZE];
    print_format_time(scan_text(item, "time"), time);
    /* One look-up takes several queries, so their count would mislead. */
    const bool is_counted =
        scan_number(item, "count") > 1 && strcmp(scan_text(item, "event"), "dns") != 0;
    AUTO_FREE char *times = memory_format(" %" PRIu64 " times", scan_number(item, "count"));
    print_line("%s  %s was refused%s: %s", time, scan_text(item, "what"), is_counted ? times : "",
               scan_text(item, "cause"));
    if (*scan_text(item, "rule") && strcmp(scan_text(item, "reason"), "deny-rule") == 0)
        print_line("  the rule is at %s", scan_text(item, "rule"));
    if (json_object_get(item, "allowed_now"))
        puts("  it is allowed now, so try again");
    if (!*scan_text(item, "command"))
        return;
    if (*scan_text(item, "create"))
        print_line("  %s must first be created, outside the sandbox", scan_text(item, "create"));
    const bool needs_new_run = strcmp(scan_text(item, "event"), "file") == 0;
    print_line("  %s%s: %s",
               is_own_run ? "the user can allow it, outside the sandbox" : "to allow it",
               needs_new_run ? ", in a new run" : "", scan_text(item, "command"));
}

static void print_text(const json_t *items, bool has_more, bool is_own_run)
{
    if (json_array_size(items) == 0)
        puts("Nothing was refused in this run, as far as its log tells.\n"
             "Files are logged only with --trace files. To ask about one: "
             "sbx-net explain --path PATH");
    if (has_more)
        puts("These are the latest refusals. For all of them: sbx-net log --denied");
    for (size_t i = 0; i < json_array_size(items); i++)
        print_refusal(json_array_get(items, i), is_own_run);
}

int commands_why(char *const *arguments)
{
    bool json = false;
    const struct option_group groups[] = {{"Output", SHARED_JSON_OPTION, .target = &json}, {0}};
    AUTO_STRINGS struct strings names = options_parse(&USAGE, groups, arguments);
    if (names.count > 1)
        options_fail(&USAGE, "name one run or file");
    const char *name = names.count > 0 ? names.items[0] : NULL;
    const bool is_own_run = inside_is_here() && !(name && logdir_names_file(name));

    struct error error;
    AUTO_REFUSALS struct refusals refusals = {0};
    AUTO_RUN_RULES struct run_rules rules = {0};
    const bool is_read = is_own_run ? read_own_run(name, &refusals, &rules, &error)
                                    : read_named_log(name, &refusals, &error);
    if (!is_read)
        return shared_fail(&error);
    json_auto_t *items = json_array();
    for (size_t i = 0; i < refusals.count; i++)
        json_array_append_new(items, describe(&refusals, &refusals.items[i], &rules));
    tzset();
    if (json)
        print_json(json_incref(items));
    else
        print_text(items, refusals.has_more, is_own_run);
    return 0;
}
