#include "launcher/log/reports.h"

#include "allowlist/advice.h"
#include "audit/record.h"
#include "common/memory.h"
#include "common/text.h"
#include "launcher/util/print.h"

#include <search.h>

enum { BAR_WIDTH = 10, MAX_HOST_WIDTH = 48 };

struct traffic_row {
    char host[HOST_MAX_LENGTH + 1]; /* first, so that a name serves as the key */
    uint64_t connections;
    uint64_t sent;
    uint64_t received;
    uint64_t refused;
};

static int compare_hosts(const void *a, const void *b)
{
    return strcmp(a, b);
}

static struct traffic_row *row_of(struct traffic_report *traffic, const char *host)
{
    struct traffic_row *const *found = tfind(host, &traffic->by_host, compare_hosts);
    if (!found && traffic->count >= REPORTS_TRAFFIC_MAX_HOSTS) {
        host = "(others)";
        found = tfind(host, &traffic->by_host, compare_hosts);
    }
    if (found)
        return *found;
    struct traffic_row *row = memory_zeroed(sizeof *row);
    text_copy(row->host, sizeof row->host, host);
    memory_checked(tsearch(row, &traffic->by_host, compare_hosts));
    traffic->rows = memory_grow(traffic->rows, traffic->count, sizeof(struct traffic_row *));
    traffic->rows[traffic->count++] = row;
    return row;
}

/* The records lost in a gap have no host, but count towards the run's totals. */
static void add_gap(struct traffic_report *traffic, const json_t *record)
{
    const uint64_t sent = scan_number(record, "sent");
    const uint64_t received = scan_number(record, "received");
    const uint64_t refused = scan_number(record, "denied");
    if (sent + received + refused == 0)
        return;
    struct traffic_row *row = row_of(traffic, "(not logged)");
    row->sent += sent;
    row->received += received;
    row->refused += refused;
}

void reports_traffic_add(struct traffic_report *traffic, const struct log_entry *entry)
{
    if (strcmp(entry->event, "gap") == 0)
        add_gap(traffic, entry->record);
    if (strcmp(entry->event, "dns") == 0 && text_ends_with(entry->host, ".arpa"))
        return; /* The run's totals leave out reverse look-ups too. */
    const bool connects = strcmp(entry->event, "connect") == 0;
    const bool closes = strcmp(entry->event, "close") == 0;
    /* A request refused along with its connection has no status, and counts as the connection. */
    const bool refused_alone =
        strcmp(entry->event, "dns") == 0 || scan_number(entry->record, "status") > 0;
    if (!connects && !closes && !(entry->denied && refused_alone))
        return;
    struct traffic_row *row = row_of(traffic, *entry->host ? entry->host : "(no host)");
    if (closes) {
        row->sent += scan_number(entry->record, "sent");
        row->received += scan_number(entry->record, "received");
    } else if (entry->denied) {
        row->refused += entry->count;
    } else {
        row->connections += entry->count;
    }
}

static int compare_rows(const void *left, const void *right)
{
    const struct traffic_row *a = *(struct traffic_row *const *)left;
    const struct traffic_row *b = *(struct traffic_row *const *)right;
    if (a->sent + a->received != b->sent + b->received)
        return a->sent + a->received > b->sent + b->received ? -1 : 1;
    if (a->refused != b->refused)
        return a->refused > b->refused ? -1 : 1;
    return strcmp(a->host, b->host);
}

static void sort(struct traffic_report *traffic)
{
    if (traffic->count > 0)
        qsort(traffic->rows, traffic->count, sizeof(struct traffic_row *), compare_rows);
}

/* Each direction has its own scale, or an upload would vanish beside the downloads. */
static void print_amount(uint64_t amount, uint64_t largest, enum colour colour)
{
    char text[PRINT_CELL_SIZE];
    print_format_bytes(amount, text);
    printf("  %8s ", text);
    const int length = amount ? 1 + (int)((double)amount / (double)largest * (BAR_WIDTH - 1)) : 0;
    snprintf(text, sizeof text, "%.*s", length, "##########");
    print_padded(text, BAR_WIDTH, colour);
}

void reports_traffic_print(struct traffic_report *traffic, bool coloured)
{
    sort(traffic);
    struct traffic_row largest = {0};
    size_t width = strlen("HOST");
    for (size_t i = 0; i < traffic->count; i++) {
        const struct traffic_row *row = traffic->rows[i];
        largest.sent = row->sent > largest.sent ? row->sent : largest.sent;
        largest.received = row->received > largest.received ? row->received : largest.received;
        if (strlen(row->host) > width && strlen(row->host) <= MAX_HOST_WIDTH)
            width = strlen(row->host);
    }
    printf("%-*s  CONNECTIONS  %8s %*s  %8s %*s  REFUSED\n", (int)width, "HOST", "SENT", BAR_WIDTH,
           "", "RECEIVED", BAR_WIDTH, "");
    for (size_t i = 0; i < traffic->count; i++) {
        const struct traffic_row *row = traffic->rows[i];
        print_padded(row->host, (int)width, coloured && row->refused ? COLOUR_RED : COLOUR_NONE);
        printf("  %11" PRIu64, row->connections);
        print_amount(row->sent, largest.sent, coloured ? COLOUR_YELLOW : COLOUR_NONE);
        print_amount(row->received, largest.received, coloured ? COLOUR_GREEN : COLOUR_NONE);
        printf("  %7" PRIu64 "\n", row->refused);
    }
}

json_t *reports_traffic_as_json(struct traffic_report *traffic)
{
    sort(traffic);
    json_t *rows = json_array();
    for (size_t i = 0; i < traffic->count; i++) {
        const struct traffic_row *row = traffic->rows[i];
        json_array_append_new(
            rows, json_pack("{so sI sI sI sI}", "host", record_string(row->host), "connections",
                            (json_int_t)row->connections, "sent", (json_int_t)row->sent, "received",
                            (json_int_t)row->received, "refused", (json_int_t)row->refused));
    }
    return rows;
}

void reports_traffic_free(struct traffic_report *traffic)
{
    tdestroy(traffic->by_host, free);
    free(traffic->rows);
}

static bool has_reason(const struct log_entry *entry, enum reason reason)
{
    return strcmp(scan_text(entry->record, "reason"), decision_reason_name(reason)) == 0;
}

/* No rule is suggested for a destination that the user declined, or for an allowed DNS look-up. */
static bool find_missing_rule(const struct log_entry *entry, struct refusal *out)
{
    *out = (struct refusal){.destination.port = entry->port, .reason = REASON_NOT_LISTED};
    const bool connects = strcmp(entry->event, "connect") == 0;
    const bool is_denied_lookup =
        strcmp(entry->event, "dns") == 0 && entry->denied && !text_ends_with(entry->host, ".arpa");
    if (!host_parse(reader_of(entry->host), &out->destination.host, NULL))
        return false;
    if (!connects && !is_denied_lookup)
        return false;
    if (strcmp(scan_text(entry->record, "guard"), address_class_name(ADDRESS_CLASS_PRIVATE)) == 0) {
        out->reason = REASON_GUARDED_ADDRESS;
        out->address_class = ADDRESS_CLASS_PRIVATE;
        return true;
    }
    /* An answer that was saved has its rule already. */
    return has_reason(entry, REASON_NOT_LISTED) || has_reason(entry, REASON_APPROVAL_TIMEOUT) ||
           has_reason(entry, REASON_LEARN) ||
           (has_reason(entry, REASON_APPROVED) && !*scan_text(entry->record, "rule"));
}

bool reports_suggest_add(json_t *rules, const struct log_entry *entry)
{
    struct refusal refusal;
    char rule[RULE_TEXT_SIZE];
    if (!find_missing_rule(entry, &refusal))
        return true;
    if (!advice_rule(&refusal, rule))
        return true;
    if (json_object_get(rules, rule))
        return true;
    if (json_object_size(rules) >= REPORTS_SUGGEST_MAX_RULES)
        return false;
    return json_object_set_new(rules, rule, json_true()) == 0;
}
