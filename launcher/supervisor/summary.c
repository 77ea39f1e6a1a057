#include "launcher/supervisor/summary.h"

#include "common/text.h"

#include <inttypes.h>

enum { MAX_LINES = 1024, MAX_SHOWN = 12, MAX_COLUMN = 40 };

struct summary_line {
    struct refusal refusal;
    bool has_valid_host; /* else the host is only text to show */
    uint64_t count;
};

static void add_learnt(struct summary *summary, const struct destination *destination)
{
    char rule[RULE_TEXT_SIZE];
    advice_plain_rule(destination, rule);
    if (summary->learnt.count < MAX_LINES && !memory_strings_have(&summary->learnt, rule))
        memory_strings_add(&summary->learnt, rule);
}

static void add_denials(struct summary *summary, const struct message_denials *denials)
{
    struct summary_line line = {
        .refusal = {.destination.port = denials->destination.port,
                    .reason = denials->reason,
                    .address_class = denials->address_class,
                    .of_request = denials->of_requests},
        .count = denials->count,
    };
    struct host *host = &line.refusal.destination.host;
    line.has_valid_host = host_parse(reader_of(denials->destination.host), host, NULL);
    if (line.has_valid_host && line.refusal.reason == REASON_LEARN) {
        add_learnt(summary, &line.refusal.destination);
        return;
    }
    if (!line.has_valid_host)
        text_for_terminal(*denials->destination.host ? denials->destination.host : "(no host)",
                          host->text, sizeof host->text);

    for (size_t i = 0; i < summary->count; i++) {
        const struct refusal *known = &summary->lines[i].refusal;
        if (host_equal(&known->destination.host, host) &&
            known->destination.port == denials->destination.port &&
            known->reason == line.refusal.reason) {
            summary->lines[i].count += line.count;
            return;
        }
    }
    if (summary->count < MAX_LINES)
        MEMORY_APPEND(summary->lines, summary->count, line);
}

void summary_add(struct summary *summary, const struct message *message)
{
    if (message->type == MESSAGE_DENIAL_COUNT)
        add_denials(summary, &message->as.denials);
    if (message->type == MESSAGE_PLACEHOLDER_IN_URL && summary->in_urls.count < MAX_SHOWN)
        memory_strings_add(&summary->in_urls, message->as.placeholder.name);
    if (message->type == MESSAGE_FINISHED) {
        summary->uncounted += message->as.finished.uncounted;
        summary->is_complete = true;
    }
}

static int column_width(const struct summary *summary, size_t shown)
{
    size_t width = 0;
    for (size_t i = 0; i < shown; i++) {
        char target[DESTINATION_TEXT_SIZE];
        host_format_destination(&summary->lines[i].refusal.destination, target);
        if (strlen(target) > width && strlen(target) <= MAX_COLUMN)
            width = strlen(target);
    }
    return (int)width;
}

static void print_refusal(const struct summary_line *line, int width)
{
    char target[DESTINATION_TEXT_SIZE];
    char cause[ADVICE_TEXT_SIZE];
    host_format_destination(&line->refusal.destination, target);
    advice_cause(&line->refusal, cause);
    fprintf(stderr, "  %-*s  %s", width, target, cause);
    /* Port 0 is a DNS look-up. One look-up takes several queries, so their count would mislead. */
    if (line->count > 1 && line->refusal.destination.port != 0)
        fprintf(stderr, " (%" PRIu64 " times)", line->count);
    fputc('\n', stderr);
}

static bool gets_read_only_rule(const struct summary *summary, const struct summary_line *line)
{
    return summary->is_strict && line->has_valid_host && advice_is_unlisted(line->refusal.reason);
}

static void print_advice(const struct summary *summary)
{
    AUTO_STRINGS struct strings rules = summary_missing_rules(summary);
    if (rules.count > 0)
        fputs("To allow from now on:\n", stderr);
    for (size_t i = 0; i < rules.count; i++) {
        char command[ADVICE_TEXT_SIZE];
        advice_command(rules.items[i], command);
        fprintf(stderr, "  %s\n", command);
    }
    bool has_read_only = false;
    for (size_t i = 0; i < summary->count && i < MAX_SHOWN; i++)
        has_read_only |= gets_read_only_rule(summary, &summary->lines[i]);
    if (has_read_only)
        fputs("Leave out read-only for a host that must take uploads, or does not speak HTTP.\n",
              stderr);
}

static void print_host_ports(const struct refused_ports *ports)
{
    if (ports->count == 0)
        return;
    error_report("the command found no server on a loopback port where the host has one. To let it "
                 "reach the host's:");
    for (size_t i = 0; i < ports->count && i < MAX_SHOWN; i++)
        fprintf(stderr, "  --host-port %u\n", ports->items[i]);
    if (ports->count > MAX_SHOWN)
        fprintf(stderr, "  and %zu more\n", ports->count - MAX_SHOWN);
}

void summary_print_refusals(const struct summary *summary, const char *log_path)
{
    print_host_ports(&summary->host_ports);
    if (summary->count == 0)
        return;
    const size_t shown = summary->count < MAX_SHOWN ? summary->count : MAX_SHOWN;
    const int width = column_width(summary, shown);
    error_report("refused during this run:");
    for (size_t i = 0; i < shown; i++)
        print_refusal(&summary->lines[i], width);
    if (shown < summary->count)
        fprintf(stderr, "  and %s%zu more\n", summary->uncounted ? "at least " : "",
                summary->count - shown);
    print_advice(summary);
    bool has_requests = false;
    for (size_t i = 0; i < summary->count; i++)
        has_requests |= summary->lines[i].refusal.of_request;
    if (has_requests)
        fputs("To see those requests and the rules that refused them:\n  sbx-net log --denied\n",
              stderr);
    struct error path;
    text_for_terminal(log_path, path.text, sizeof path.text);
    fprintf(stderr, "Log: %s\n", path.text);
}

struct strings summary_missing_rules(const struct summary *summary)
{
    struct strings rules = {0};
    for (size_t i = 0; i < summary->count && i < MAX_SHOWN; i++) {
        char rule[RULE_TEXT_SIZE];
        if (!summary->lines[i].has_valid_host)
            continue;
        if (!advice_rule(&summary->lines[i].refusal, rule))
            continue;
        if (gets_read_only_rule(summary, &summary->lines[i]))
            advice_read_only_rule(&summary->lines[i].refusal.destination, rule);
        if (!memory_strings_have(&rules, rule))
            memory_strings_add(&rules, rule);
    }
    return rules;
}

void summary_print_learnt(const struct summary *summary)
{
    error_report(summary->learnt.count ? "--learn: this run needed these further rules:"
                                       : "--learn: this run needed no further rules");
    for (size_t i = 0; i < summary->learnt.count; i++)
        fprintf(stderr, "  %s\n", summary->learnt.items[i]);
    if (summary->uncounted)
        fputs("  and more; for all of them, run: sbx-net log --suggest\n", stderr);
}

void summary_print_placeholders(const struct summary *summary)
{
    for (size_t i = 0; i < summary->in_urls.count; i++) {
        char name[MESSAGE_TEXT_SIZE];
        text_for_terminal(summary->in_urls.items[i], name, sizeof name);
        error_report("the placeholder of %s was in a URL, where it is not swapped for the value. "
                     "Send it in a header.",
                     name);
    }
}

void summary_print_changes(const struct strings *changed)
{
    if (changed->count > 0)
        error_report(
            "these changed during the run. They can run code outside the sandbox, so look first:");
    for (size_t i = 0; i < changed->count; i++) {
        struct error path;
        text_for_terminal(changed->items[i], path.text, sizeof path.text);
        fprintf(stderr, "  %s\n", path.text);
    }
}

void summary_free(struct summary *summary)
{
    free(summary->lines);
    memory_strings_free(&summary->learnt);
    memory_strings_free(&summary->in_urls);
    *summary = (struct summary){0};
}
