/* `sbx-net check`: reports every problem in an allowlist, whereas a run stops at the first. */
#include "allowlist/file.h"
#include "allowlist/lint.h"
#include "audit/record.h"
#include "audit/scan.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/shared.h"

enum { MAX_FINDINGS = 100 };

static const struct usage USAGE = {
    "check",
    "Usage: sbx-net check [OPTIONS] [FILE]\n"
    "Checks an allowlist, by default your own. Exits with 1 if it has an error.\n"
    "Rules that have no effect, or are very broad, get a warning.\n",
    false,
    COMMANDS_USAGE_STATUS,
};

static void add_finding(json_t *findings, unsigned line, const struct error *finding)
{
    json_array_append_new(
        findings, json_pack("{si so}", "line", line, "message", record_string(finding->text)));
}

static json_t *find_errors(struct policy *policy, struct reader text, const char *path)
{
    json_t *errors = json_array();
    for (unsigned line = 1; text.length > 0 && json_array_size(errors) < MAX_FINDINGS; line++) {
        struct error error;
        if (!file_add_line(policy, file_next_line(&text), path, line, &error))
            add_finding(errors, line, &error);
    }
    return errors;
}

static json_t *find_warnings(const struct policy *policy, const char *path)
{
    json_t *warnings = json_array();
    for (size_t i = 0; i < policy_count(policy) && json_array_size(warnings) < MAX_FINDINGS; i++) {
        const struct rule *rule = policy_rule(policy, i);
        struct error warning;
        if (strcmp(rule->source, path) != 0)
            continue;
        if (lint_rule(policy, rule, &warning)) {
            error_prefix(&warning, "%s:%u: warning: ", path, rule->line);
            add_finding(warnings, rule->line, &warning);
        }
    }
    return warnings;
}

static void print_findings(json_t *findings)
{
    for (size_t i = 0; i < json_array_size(findings); i++)
        print_line("%s", scan_text(json_array_get(findings, i), "message"));
    json_decref(findings);
}

static int check_list(const char *path, struct reader text, bool json)
{
    AUTO_POLICY struct policy *policy = policy_new();
    json_t *errors = find_errors(policy, text, path);
    json_t *warnings = find_warnings(policy, path);
    const bool has_errors = json_array_size(errors) > 0;
    if (json) {
        print_json(json_pack("{so sI so so}", "file", record_string(path), "rules",
                             (json_int_t)policy_count(policy), "errors", errors, "warnings",
                             warnings));
        return has_errors;
    }
    print_findings(errors);
    print_findings(warnings);
    if (!has_errors)
        print_line("%s: %zu rule%s, no errors", path, policy_count(policy),
                   policy_count(policy) == 1 ? "" : "s");
    return has_errors;
}

int commands_check(char *const *arguments)
{
    AUTO_LIST_SELECTION struct list_selection selection;
    shared_select_list(&selection, &USAGE, true, arguments);
    if (selection.operands.count + selection.project > 1)
        options_fail(&USAGE, "name one list at most");

    const struct allowlist_file list =
        selection.operands.count ? (struct allowlist_file){.path = selection.operands.items[0]}
                                 : selection.list;
    struct error error;
    AUTO_BUFFER struct buffer text = {0};
    if (!allowlist_file_read(&list, &text, &error))
        return shared_fail(&error);
    return check_list(list.path, buffer_bytes(&text), selection.json);
}
