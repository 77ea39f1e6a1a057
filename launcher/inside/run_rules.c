/* The reply is a line of JSON, and then the two policies, whose sizes that line gives. */
#include "launcher/inside/run_rules.h"

#include "allowlist/advice.h"
#include "allowlist/serialize.h"
#include "audit/scan.h"
#include "common/memory.h"
#include "launcher/inside/client.h"

void run_rules_write(const struct run_rules *rules, struct buffer *out)
{
    AUTO_BUFFER struct buffer policies = {0};
    serialize_policy(rules->policy, &policies);
    const size_t first_size = policies.length;
    serialize_policy(rules->of_project, &policies);
    json_auto_t *head =
        json_pack("{sI sI sO* si sb}", "policy_size", (json_int_t)first_size, "project_size",
                  (json_int_t)(policies.length - first_size), "answers", rules->answers, "unlisted",
                  rules->unlisted, "own_address", rules->is_own_address);
    AUTO_FREE char *line = memory_checked(json_dumps(head, JSON_COMPACT));
    buffer_format(out, "%s\n", line);
    buffer_add(out, buffer_bytes(&policies).data, policies.length);
}

static struct policy *take_policy(struct reader *bytes, uint64_t size)
{
    struct reader part;
    return reader_take(bytes, size, &part) ? serialize_parse_policy(part) : NULL;
}

bool run_rules_fetch(const struct host *host, struct run_rules *out, struct error *error)
{
    AUTO_BUFFER struct buffer reply = {0};
    if (!inside_ask(INSIDE_RULES, host && host->is_address ? host->text : "", &reply, error))
        return false;
    struct reader bytes = buffer_bytes(&reply);
    const struct reader line = reader_item(&bytes, '\n');
    json_auto_t *head = json_loadb(line.data, line.length, 0, NULL);
    out->policy = take_policy(&bytes, scan_number(head, "policy_size"));
    out->of_project = take_policy(&bytes, scan_number(head, "project_size"));
    out->answers = json_incref(json_object_get(head, "answers"));
    out->unlisted = (enum unlisted)scan_number(head, "unlisted");
    out->is_own_address = json_is_true(json_object_get(head, "own_address"));
    if (!head || !out->policy || !out->of_project)
        return error_set(error, "cannot read the run's rules");
    return true;
}

struct decision run_rules_decide(const struct run_rules *rules,
                                 const struct destination *destination)
{
    struct address address = address_unwrapped(&destination->host.address);
    const struct own_addresses own = {&address, rules->is_own_address};
    struct decision decision = decision_for_destination(rules->policy, destination, &own);
    if (decision.reason != REASON_NOT_LISTED)
        return decision;
    char rule[RULE_TEXT_SIZE];
    advice_plain_rule(destination, rule);
    const json_t *answer = json_object_get(rules->answers, rule);
    if (rules->unlisted == UNLISTED_LEARN)
        decision.reason = REASON_LEARN;
    else if (answer)
        decision.reason = json_is_true(answer) ? REASON_APPROVED : REASON_DECLINED;
    return decision;
}

void run_rules_free(struct run_rules *rules)
{
    policy_auto_free(&rules->policy);
    policy_auto_free(&rules->of_project);
    json_decref(rules->answers);
}
