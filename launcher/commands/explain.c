/* `sbx-net explain`: what a run would do about a host, a path or a variable. It uses no network. */
#include "allowlist/requests/match.h"
#include "allowlist/requests/suggest.h"
#include "audit/record.h"
#include "audit/scan.h"
#include "common/text.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/shared.h"
#include "launcher/config/ruleset.h"
#include "launcher/config/settings.h"
#include "launcher/inside/client.h"
#include "launcher/inside/run_rules.h"
#include "launcher/run/codex_config.h"
#include "launcher/run/findings.h"
#include "launcher/run/plan_fs.h"
#include "launcher/run/run.h"
#include "launcher/run/strict_remotes.h"
#include "proxy/dns/local_addresses.h"

#include <ctype.h>

static const struct usage USAGE = {
    "explain",
    "Usage: sbx-net explain [OPTIONS] HOST[:PORT] | URL | --path PATH | --variable NAME\n"
    "Shows what a run with these options would do about it, and why. The port is 443 unless "
    "given.\n"
    "Exits with 0 if it is allowed, and 1 if not. Nothing is looked up, so a name that is\n"
    "allowed here can still be refused for the address that it resolves to.\n",
    false,
    COMMANDS_USAGE_STATUS,
};

struct explain_options {
    const char *method;
    struct strings refs;
    struct strings mutations;
    const char *path;
    const char *variable;
    bool json;
};

static const struct option_spec OPTIONS[] = {
    {"method", "METHOD", options_text, offsetof(struct explain_options, method),
     .help = "ask about this request to the URL (default GET)"},
    {"push", "REF", options_list, offsetof(struct explain_options, refs),
     .help = "ask about a push of this branch or ref to the URL; :REF deletes"},
    {"mutation", "NAME", options_list, offsetof(struct explain_options, mutations),
     .help = "ask about this GraphQL mutation at the URL"},
    {"path", "PATH", options_text, offsetof(struct explain_options, path),
     .help = "ask about a file or folder"},
    {"variable", "NAME", options_text, offsetof(struct explain_options, variable),
     .help = "ask about an environment variable"},
    {0},
};

struct answer {
    struct refusal refusal;
    const struct rule *rule;
    bool inspected;
    char *method; /* these two are NULL unless the answer is about one request */
    char *path;
    enum operation_kind operation;
    struct operation_content content;
};

static struct match_request request_of(const struct answer *answer)
{
    return (struct match_request){.method = reader_of(answer->method),
                                  .path = reader_of(answer->path),
                                  .operation = answer->operation,
                                  .content = &answer->content};
}

static bool suggest(const struct answer *answer, char out[RULE_TEXT_SIZE])
{
    if (!answer->method || answer->refusal.reason != REASON_RESTRICTED)
        return advice_rule(&answer->refusal, out);
    const struct match_request request = request_of(answer);
    return suggest_rule(&answer->refusal.destination, &request, out);
}

static void print_text(const struct answer *answer)
{
    const struct refusal *refusal = &answer->refusal;
    char host[DESTINATION_TEXT_SIZE];
    char text[ADVICE_TEXT_SIZE];
    host_format_destination(&refusal->destination, host);
    AUTO_FREE char *target = answer->method
                                 ? memory_format("%s %s on %s", answer->method, answer->path, host)
                                 : memory_string(host);
    advice_cause(refusal, text);
    if (decision_allows(refusal->reason))
        print_line("%s is allowed%s", target,
                   answer->inspected && !answer->method ? ", and each request is inspected" : "");
    else
        print_line("%s is denied (%s): %s", target, decision_reason_name(refusal->reason), text);
    if (answer->rule) {
        rule_format(answer->rule, text);
        print_line("  rule: %s  (%s:%u)", text, answer->rule->source, answer->rule->line);
    }
    char rule[RULE_TEXT_SIZE];
    if (suggest(answer, rule)) {
        advice_command(rule, text);
        print_line("  to allow it: %s", text);
    }
}

static void print_answer_json(const struct answer *answer)
{
    const struct refusal *refusal = &answer->refusal;
    char text[RULE_TEXT_SIZE];
    json_t *result =
        json_pack("{ss si ss ss}", "host", refusal->destination.host.text, "port",
                  refusal->destination.port, "verdict", decision_verdict_name(refusal->reason),
                  "reason", decision_reason_name(refusal->reason));
    if (answer->rule) {
        AUTO_FREE char *location = memory_format("%s:%u", answer->rule->source, answer->rule->line);
        rule_format(answer->rule, text);
        json_object_set_new(result, "rule", record_string(location));
        json_object_set_new(result, "text", record_string(text));
    }
    if (answer->inspected)
        json_object_set_new(result, "inspected", json_true());
    if (answer->method) {
        json_object_set_new(result, "method", record_string(answer->method));
        json_object_set_new(result, "path", record_string(answer->path));
    }
    if (suggest(answer, text))
        json_object_set_new(result, "suggestion", record_string(text));
    print_json(result);
}

static void add_refs(const struct strings *typed, struct operation_content *content)
{
    for (size_t i = 0; i < typed->count; i++) {
        const bool is_deletion = *typed->items[i] == ':';
        const char *name = typed->items[i] + is_deletion;
        const struct ref_update ref = {
            memory_format("%s%s", text_starts_with(name, "refs/") ? "" : "refs/heads/", name),
            is_deletion};
        MEMORY_APPEND(content->refs, content->ref_count, ref);
    }
}

static void append_unless_there(char **path, const char *suffix)
{
    if (text_ends_with(*path, suffix))
        return;
    AUTO_FREE char *start = *path;
    *path = memory_format("%s%s", start, suffix + text_ends_with(start, "/"));
}

/* The request is taken to have the media type that its real client would send. */
static void describe_request(const char *url, const struct explain_options *options,
                             struct answer *answer)
{
    const char *scheme_end = strstr(url, "://");
    const char *path = scheme_end ? scheme_end + strlen("://") : "";
    path += strcspn(path, "/?#");
    answer->path =
        *path == '/' ? memory_format("%.*s", (int)strcspn(path, "?#"), path) : memory_string("/");
    const bool has_parts = options->refs.count + options->mutations.count > 0;
    answer->method = memory_string(options->method ? options->method : has_parts ? "POST" : "GET");
    for (char *c = answer->method; *c; c++)
        *c = (char)toupper((unsigned char)*c);
    if (has_parts)
        append_unless_there(&answer->path,
                            options->refs.count > 0 ? "/git-receive-pack" : "/graphql");
    const struct operation_head head = {
        .method = reader_of(answer->method),
        .path = reader_of(answer->path),
        .content_type = reader_of(operation_usual_media_type(reader_of(answer->path)))};
    answer->operation = operation_classify(&head);
    add_refs(&options->refs, &answer->content);
    if (answer->operation == OPERATION_PUSH && options->refs.count == 0)
        add_refs(&(struct strings){(char *[]){(char[]){"main"}}, 1}, &answer->content);
    memory_strings_add_all(&answer->content.mutations, &options->mutations);
}

static void take_first_repository(const struct rule *rule, void *context)
{
    struct strings *repositories = context;
    if (!rule->repos || repositories->count > 0)
        return;
    AUTO_FREE char *first = memory_checked(strndup(rule->repos, strcspn(rule->repos, ",")));
    memory_strings_add(repositories, first);
}

/* The answer about a mutation is for one whose ids are those of a repository that a rule names. */
static void check_request(const struct match_target *target, struct answer *answer)
{
    match_visit(target, take_first_repository, &answer->content.repositories);
    const struct match_request request = request_of(answer);
    const struct decision decision = match_decide(target, &request);
    answer->refusal.reason = decision.reason;
    answer->refusal.of_request = true;
    if (decision.rule)
        answer->rule = decision.rule;
}

static struct destination parse_destination(const char *text)
{
    struct error error;
    struct destination destination;
    if (!rule_parse_destination(text, &destination, &error))
        options_fail(&USAGE, "'%s': %s", text, error.text);
    if (destination.port == 0)
        destination.port = PORT_HTTPS;
    return destination;
}

static int explain_decision(const struct match_target *target, struct decision decision,
                            const char *text, const struct explain_options *options)
{
    const bool allowed = decision_allows(decision.reason);
    struct answer answer = {
        .refusal = {*target->destination, decision.reason, decision.address_class, false},
        .rule = decision.rule,
        .inspected = allowed && match_first_inspecting_rule(target)};
    const bool names_request =
        options->method || options->refs.count + options->mutations.count > 0;
    /* An answer or --learn allows every request, as no rule is there to restrict one. */
    if (decision.reason == REASON_RULE &&
        (names_request || (answer.inspected && strstr(text, "://")))) {
        describe_request(text, options, &answer);
        check_request(target, &answer);
    }
    if (options->json)
        print_answer_json(&answer);
    else
        print_text(&answer);
    free(answer.method);
    free(answer.path);
    operation_free_content(&answer.content);
    return !decision_allows(answer.refusal.reason);
}

static int explain_host(const struct config *config, const char *text,
                        const struct explain_options *options)
{
    struct error error;
    const struct destination destination = parse_destination(text);
    AUTO_RULESET struct ruleset rules = {0};
    if (!ruleset_load(config, &rules, &error))
        return shared_fail(&error);

    struct local_addresses local_addresses = {0};
    const struct own_addresses *own = local_addresses_get(&local_addresses);
    if (!own)
        error_fatal("cannot list this machine's addresses: %m");
    const struct decision decision = decision_for_destination(rules.policy, &destination, own);
    local_addresses_free(&local_addresses);
    const struct match_target target = {rules.policy, &destination, NULL};
    return explain_decision(&target, decision, text, options);
}

static int explain_own_host(const char *text, const struct explain_options *options)
{
    struct error error;
    const struct destination destination = parse_destination(text);
    AUTO_RUN_RULES struct run_rules rules = {0};
    if (!run_rules_fetch(&destination.host, &rules, &error))
        return shared_fail(&error);
    const struct decision decision = run_rules_decide(&rules, &destination);
    const struct match_target target = {rules.policy, &destination, NULL};
    const int status = explain_decision(&target, decision, text, options);
    if (decision.reason == REASON_NOT_LISTED && rules.unlisted == UNLISTED_ASK && !options->json)
        puts("  in this run, a connection to it prompts the user for approval");
    return status;
}

/* Releases the finding, and returns the exit status. */
static int print_finding(json_t *finding, bool json)
{
    const char *kind = json_object_get(finding, "path") ? "path" : "variable";
    if (json)
        print_json(json_incref(finding));
    else
        print_line("%s is %s: %s", scan_text(finding, kind), scan_text(finding, "verdict"),
                   scan_text(finding, "reason"));
    if (!json && *scan_text(finding, "suggestion"))
        print_line("  to change that: %s", scan_text(finding, "suggestion"));
    const bool is_in_reach = finding_is_in_reach(finding);
    json_decref(finding);
    return !is_in_reach;
}

static bool plan_files(struct run *run, struct error *error)
{
    run_sandbox_assume(&run->sandbox, &run->config.loaded.settings);
    if (run->config.loaded.settings.enforcement == ENFORCEMENT_OFF)
        return grants_resolve_none(&run->config.loaded, &run->config.grants, error);
    if (!grants_resolve(&run->config.loaded, &run->config.grants, error))
        return false;
    return run_preview_fs(&run->sandbox, &run->config, &run->network, error);
}

static int explain_path(const struct run_config *config, const struct run_sandbox *sandbox,
                        const struct explain_options *options)
{
    struct error error;
    AUTO_PATH struct path path = {0};
    if (!path_resolve_typed(config->grants.home.text, options->path, &path, &error))
        return shared_fail(&error);
    const struct path_access access = access_of(&config->grants, &sandbox->layout, &path);
    return print_finding(finding_of_path(path.text, &access), options->json);
}

/* The run answers by the path's spelling, so what this process can see of the file is added. */
static void add_own_view(json_t *finding, const struct path *path)
{
    const char *verdict = scan_text(finding, "verdict");
    const char *addition = NULL;
    if (strcmp(verdict, "hidden") == 0 && json_object_get(finding, "pattern") &&
        access(path->text, R_OK) == 0) {
        addition = ", but covers only what it matched when the run started";
        const bool is_writable = access(path->text, W_OK) == 0;
        json_object_set_new(finding, "verdict",
                            json_string(is_writable ? "writable" : "read-only"));
        json_object_del(finding, "suggestion");
    } else if (strcmp(verdict, "read-only") == 0 && !path->exists) {
        addition = "; nothing is there in the sandbox, so it is missing or hidden";
    }
    if (!addition)
        return;
    AUTO_FREE char *reason = memory_format("%s%s", scan_text(finding, "reason"), addition);
    json_object_set_new(finding, "reason", json_string(reason));
}

static json_t *ask_about_path(const char *typed, struct error *error)
{
    AUTO_PATH struct path path = {0};
    if (!path_resolve_typed(getenv("HOME"), typed, &path, error))
        return NULL;
    json_t *finding = inside_ask_json(INSIDE_PATH, path.text, error);
    if (finding)
        add_own_view(finding, &path);
    return finding;
}

static int explain_in_own_run(const struct strings *operands, const struct explain_options *options)
{
    if (operands->count > 0)
        return explain_own_host(operands->items[0], options);
    struct error error;
    json_t *finding = options->path ? ask_about_path(options->path, &error)
                                    : inside_ask_json(INSIDE_VARIABLE, options->variable, &error);
    return finding ? print_finding(finding, options->json) : shared_fail(&error);
}

int commands_explain(char *const *arguments)
{
    __attribute__((cleanup(run_free))) struct run run = {0};
    struct explain_options options = {0};
    const struct option_group groups[] = {{"Options", OPTIONS, .target = &options},
                                          {NULL, SHARED_JSON_OPTION, .target = &options.json},
                                          SETTINGS_ALL_GROUPS(&run.config.loaded.settings),
                                          {0}};
    AUTO_STRINGS struct strings operands = options_parse(&USAGE, groups, arguments);
    if (operands.count + !!options.path + !!options.variable != 1)
        options_fail(&USAGE, "name one host, URL, --path or --variable");

    if (options.refs.count > 0 && options.mutations.count > 0)
        options_fail(&USAGE, "ask about a push or about mutations, not both");
    if (inside_is_here()) {
        shared_refuse_settings_inside(&USAGE, &run.config.loaded.settings);
        return explain_in_own_run(&operands, &options);
    }

    struct error error;
    if (!config_load(&run.config.loaded, CONFIG_WITH_PROJECT, NULL, &error))
        return shared_fail(&error);
    if (!strict_remotes_add_rules(&run.config.loaded, &error))
        return shared_fail(&error);
    if (operands.count > 0)
        return explain_host(&run.config.loaded, operands.items[0], &options);
    codex_config_apply(&run.config.loaded, NULL);
    const bool planned = plan_files(&run, &error);
    /* The variables are known even where no run could start. */
    if (options.variable)
        return print_finding(
            finding_of_variable(&run.config.loaded.settings, &run.sandbox, options.variable),
            options.json);
    if (!planned)
        return shared_fail(&error);
    return explain_path(&run.config, &run.sandbox, &options);
}
