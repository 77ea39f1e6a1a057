/* The channel from inside a run: a client's argument, and the log that a responder passes on. */
#include "audit/scan.h"
#include "common/text.h"
#include "launcher/fs/access_inside.h"
#include "launcher/inside/protocol.h"
#include "launcher/inside/run_records.h"
#include "launcher/log/refusals.h"
#include "launcher/run/findings.h"
#include "tests/fuzz/fuzz.h"

#include <sys/socket.h>

/* The replies to this much log fit in a socket's buffer, so nobody has to read meanwhile. */
enum { MAX_LOG = 8192 };

/* No spelling of a path inside the hidden folder may get another answer. */
static void check_path(const char *path)
{
    const struct config config = {0};
    struct grant workspace = {.path.text = (char[]){"/home/project"}};
    const struct grants grants = {.config = &config, .writable = {&workspace, 1}};
    AUTO_LAYOUT struct layout layout = {0};
    mount_plan_add(&layout.plan, MOUNT_READ, "/", NULL);
    mount_plan_add(&layout.plan, MOUNT_WRITE, workspace.path.text, NULL);
    mount_plan_add(&layout.plan, MOUNT_ABSENT, "/home/.ssh", NULL);
    const struct path_access access = access_inside_of(&grants, &layout, path);
    REQUIRE((access.kind == ACCESS_HIDDEN) == path_within(path, "/home/.ssh"));
    REQUIRE(!strstr(path, "/../") && !strstr(path, "//") && !text_ends_with(path, "/.."));
    json_auto_t *finding = finding_of_path(path, &access);
    REQUIRE(finding);
}

static void check_argument(enum inside_service service, struct reader input)
{
    const enum parse_result result = inside_parse_argument(service, input);
    REQUIRE(result != PARSE_INCOMPLETE || input.length < INSIDE_ARGUMENT_SIZE);
    if (result != PARSE_DONE)
        return;
    REQUIRE(input.length <= INSIDE_ARGUMENT_SIZE && strlen(input.data) == input.length - 1);
    const struct reader text = reader_of(input.data);
    REQUIRE(inside_parse_argument(service, text) == PARSE_INCOMPLETE);
    if (service == INSIDE_LINK)
        REQUIRE(fuzz_is_harmless(text));
    if (service == INSIDE_PATH)
        check_path(input.data);
}

/* A suggested rule is pasted between single quotes. */
static void check_suggestions(const struct refusals *refusals)
{
    for (size_t i = 0; i < refusals->count; i++) {
        char rule[RULE_TEXT_SIZE];
        if (refusals_suggest_rule(refusals, &refusals->items[i], rule))
            REQUIRE(!strpbrk(rule, "'$`;\n") && fuzz_is_harmless(reader_of(rule)));
    }
}

static bool keep_record(const void *context, json_t *record)
{
    (void)context;
    (void)record;
    return true;
}

static void check_log(struct reader input)
{
    const struct run_records_filter filter = {"own", keep_record, NULL};
    int ends[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    REQUIRE(run_records_send(ends[0], fuzz_file(input), &filter, 0));
    close(ends[0]);
    struct scan scan = {.fd = ends[1]};
    AUTO_REFUSALS struct refusals refusals = {0};
    for (json_t *record; (record = scan_next(&scan, false)); json_decref(record)) {
        REQUIRE(strcmp(scan_text(record, "run"), "own") == 0);
        REQUIRE(strcmp(scan_text(record, "event"), "remount") != 0);
        refusals_add(&refusals, record);
    }
    scan_close(&scan);
    check_suggestions(&refusals);
}

FUZZ(input)
{
    for (enum inside_service service = INSIDE_RULES; service < INSIDE_SERVICE_END; service++)
        check_argument(service, input);
    if (input.length <= MAX_LOG)
        check_log(input);
}
