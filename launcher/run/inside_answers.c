#include "launcher/run/inside_answers.h"

#include "allowlist/file.h"
#include "audit/record.h"
#include "audit/scan.h"
#include "common/text.h"
#include "launcher/fs/access_inside.h"
#include "launcher/inside/redact.h"
#include "launcher/inside/run_records.h"
#include "launcher/inside/run_rules.h"
#include "launcher/run/findings.h"
#include "launcher/run/status_report.h"
#include "launcher/trace/mask.h"
#include "proxy/dns/local_addresses.h"

#include <fcntl.h>

/* Returns the machine's addresses as the keys of an object, or NULL. */
static json_t *list_own_addresses(void)
{
    struct local_addresses local = {0};
    const struct own_addresses *own = local_addresses_get(&local);
    json_t *keys = own ? json_object() : NULL;
    for (size_t i = 0; own && i < own->count; i++)
        json_object_set_new(keys, host_from_address(&own->items[i]).text, json_true());
    local_addresses_free(&local);
    return keys;
}

static void mask_words(json_t *command)
{
    AUTO_STRINGS struct strings words = {0};
    for (size_t i = 0; i < json_array_size(command); i++) {
        const char *word = json_string_value(json_array_get(command, i));
        memory_strings_add(&words, word ? word : "");
    }
    AUTO_STRINGS struct strings masked = mask_command(&(struct strings){0}, &words);
    json_array_clear(command);
    for (size_t i = 0; i < masked.count; i++)
        json_array_append_new(command, record_string(masked.items[i]));
}

/* The approval command runs outside, so its words may hold a token that the command never sees. */
static json_t *describe_status(const struct run *run, const struct inside_request *request)
{
    json_t *state = control_server_describe(request->control_server);
    mask_words(json_object_get(state, "command"));
    json_t *status = status_report(&run->config.loaded.settings, run->network.rules.policy,
                                   json_pack("[o]", state));
    const json_t *settings = json_object_get(status, "settings");
    for (size_t i = 0; i < json_array_size(settings); i++) {
        const json_t *item = json_array_get(settings, i);
        if (strcmp(scan_text(item, "key"), KEYS[KEY_APPROVAL_COMMAND].name) == 0)
            json_string_set(json_object_get(item, "value"), MASK_TEXT);
    }
    return status;
}

/* These findings can depend on a variable's value, so they are made before the values are erased.
 */
static json_t *describe_variables(const struct run *run)
{
    json_t *findings = json_object();
    for (char *const *variable = environ; *variable; variable++) {
        AUTO_FREE char *name = memory_checked(strndup(*variable, strcspn(*variable, "=")));
        json_object_set_new_nocheck(
            findings, name, finding_of_variable(&run->config.loaded.settings, &run->sandbox, name));
    }
    return findings;
}

static int reopen_log(const struct audit *audit)
{
    AUTO_FREE char *path = memory_format("/proc/self/fd/%d", audit->fd);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static void erase_text(char *text)
{
    if (text)
        explicit_bzero(text, strlen(text));
}

static void erase_setting(const struct setting *line)
{
    char *equals = strchr(line->value, '=');
    if (equals && (line->id == KEY_ENV || line->id == KEY_SECRET_COMMAND))
        erase_text(equals + 1);
    if (line->id == KEY_UPSTREAM_PROXY || line->id == KEY_APPROVAL_COMMAND)
        erase_text(line->value);
}

/* The values of secrets left the supervisor before the sandbox started. */
static void erase_passwords(struct run *run)
{
    const struct settings *settings = &run->config.loaded.settings;
    for (size_t i = 0; i < settings->count; i++)
        erase_setting(&settings->lines[i]);
    const struct strings *words = &run->network.approval_command.program.words;
    for (size_t i = 0; i < words->count; i++)
        erase_text(words->items[i]);
    erase_text(run->network.upstream.user);
    erase_text(run->network.upstream.password);
}

static void prepare(void *context, struct inside_request *request)
{
    struct run *run = context;
    if (request->service == INSIDE_RULES)
        request->prepared = list_own_addresses();
    if (request->service == INSIDE_STATUS)
        request->prepared = describe_status(run, request);
    if (request->service == INSIDE_VARIABLE)
        request->prepared = describe_variables(run);
    if (request->service == INSIDE_LOG)
        request->file = reopen_log(&run->log.audit);
    const bool logs_files = request->service == INSIDE_LOG && run->config.loaded.settings.trace;
    if (request->service == INSIDE_PATH || logs_files)
        access_inside_prepare(&run->config.grants, &run->sandbox.layout.plan);
    erase_passwords(run);
}

static bool is_own_address(const json_t *addresses, const char *text)
{
    struct host host;
    if (!text[0] || !host_parse(reader_of(text), &host, NULL) || !host.is_address)
        return false;
    const struct address address = address_unwrapped(&host.address);
    return json_object_get(addresses, host_from_address(&address).text) != NULL;
}

static bool send_rules(const struct run *run, const struct inside_request *request)
{
    if (!request->prepared)
        return false;
    const struct ruleset_file *file = &run->network.rules.files[RULESET_PROJECT];
    AUTO_POLICY struct policy *of_project = policy_new();
    file_add_text(of_project, buffer_bytes(&file->text), file->list.path, NULL);
    const struct run_rules rules = {
        .policy = run->network.rules.policy,
        .of_project = of_project,
        .answers = request->approvals->for_run,
        .unlisted = run->network.unlisted,
        .is_own_address = is_own_address(request->prepared, request->argument),
    };
    AUTO_BUFFER struct buffer reply = {0};
    run_rules_write(&rules, &reply);
    return inside_send(request->client, buffer_bytes(&reply));
}

/*
 * The tracer knows which hidden files exist, so its record must become the one that a missing file
 * would get: none for reading, and "read-only" for writing.
 */
static bool review_file(const struct run *run, json_t *record)
{
    const struct grants *grants = &run->config.grants;
    const struct layout *layout = &run->sandbox.layout;
    AUTO_PATH struct path path = {.text = memory_string(scan_text(record, "path")), .exists = true};
    if (*path.text != '/')
        return false;
    if (access_of(grants, layout, &path).kind == ACCESS_HIDDEN)
        return true;
    if (access_inside_of(grants, layout, path.text).kind == ACCESS_HIDDEN)
        return false;
    json_object_set_new(record, "reason", json_string("read-only"));
    return strcmp(scan_text(record, "access"), "write") == 0;
}

static bool review_record(const void *run, json_t *record)
{
    if (strcmp(scan_text(record, "event"), "start") == 0)
        mask_words(json_object_get(record, "command"));
    return strcmp(scan_text(record, "event"), "file") != 0 || review_file(run, record);
}

static bool send_log(const struct run *run, const struct inside_request *request)
{
    uint64_t skip;
    if (!text_to_number(request->argument, strlen(request->argument), INT64_MAX, &skip))
        return false;
    const struct run_records_filter filter = {run->log.audit.run, review_record, run};
    return run_records_send(request->client, request->file, &filter, skip);
}

/* Releases `value`. */
static bool send_json(int client, json_t *value)
{
    redact_json(value);
    AUTO_FREE char *text = json_dumps(value, JSON_COMPACT);
    json_decref(value);
    return text && inside_send(client, reader_of(text));
}

static json_t *explain_path(const struct run *run, const char *path)
{
    const struct path_access access =
        access_inside_of(&run->config.grants, &run->sandbox.layout, path);
    return finding_of_path(path, &access);
}

static json_t *explain_variable(const struct run *run, const struct inside_request *request)
{
    json_t *finding = json_object_get(request->prepared, request->argument);
    if (finding)
        return json_incref(finding);
    return finding_of_variable(&run->config.loaded.settings, &run->sandbox, request->argument);
}

static bool respond(void *context, const struct inside_request *request)
{
    const struct run *run = context;
    switch (request->service) {
    case INSIDE_RULES:
        return send_rules(run, request);
    case INSIDE_STATUS:
        return send_json(request->client, json_incref(request->prepared));
    case INSIDE_LOG:
        return send_log(run, request);
    case INSIDE_PATH:
        return send_json(request->client, explain_path(run, request->argument));
    case INSIDE_VARIABLE:
        return send_json(request->client, explain_variable(run, request));
    default:
        return false;
    }
}

struct inside_answers inside_answers_of(struct run *run)
{
    return (struct inside_answers){prepare, respond, run, &run->sandbox.available};
}
