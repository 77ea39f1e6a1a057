/* `sbx-net explain`: what a run would say to a destination, without touching the network. */
#include "allowlist/advice.h"
#include "audit/value.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/output.h"
#include "launcher/settings/rules.h"
#include "proxy/names/interfaces.h"

static const struct usage USAGE = {
    "explain",
    "Usage: sbx-net explain [OPTIONS] HOST[:PORT] | URL\n"
    "Shows the verdict and the deciding rule. The port is 443 unless given.\n"
    "Exits with 0 if it is allowed, and 1 if not. Nothing is looked up, so a name that is\n"
    "allowed here can still be refused for the address that it resolves to.\n",
    false,
    COMMANDS_USAGE_STATUS,
};

static void print_text(const struct refusal *refusal, const struct rule *rule)
{
    char target[DESTINATION_TEXT_SIZE];
    char text[ADVICE_TEXT_SIZE];
    host_format_destination(&refusal->destination, target);
    advice_cause(refusal, text);
    if (decision_allows(refusal->reason))
        output_line("%s is allowed", target);
    else
        output_line("%s is denied (%s): %s", target, decision_reason_name(refusal->reason), text);
    if (rule) {
        rule_format(rule, text);
        output_line("  rule: %s  (%s:%u)", text, rule->source, rule->line);
    }
    if (advice_command(refusal, text))
        output_line("  to allow it: %s", text);
}

static void print_json(const struct refusal *refusal, const struct rule *rule)
{
    char text[RULE_TEXT_SIZE];
    json_t *result =
        json_pack("{ss si ss ss}", "host", refusal->destination.host.text, "port",
                  refusal->destination.port, "verdict", decision_verdict_name(refusal->reason),
                  "reason", decision_reason_name(refusal->reason));
    if (rule) {
        AUTO_FREE char *place = memory_format("%s:%u", rule->source, rule->line);
        rule_format(rule, text);
        json_object_set_new(result, "rule", value_of_text(place));
        json_object_set_new(result, "text", value_of_text(text));
    }
    if (advice_rule(refusal, text))
        json_object_set_new(result, "suggestion", value_of_text(text));
    output_json(result);
}

static int explain(const struct policy *policy, const struct destination *destination, bool json)
{
    struct interfaces interfaces = {0};
    const struct own_addresses *own = interfaces_addresses(&interfaces);
    if (!own)
        error_fatal("cannot list this machine's addresses: %m");
    const struct decision decision = decision_for_destination(policy, destination, own);
    interfaces_free(&interfaces);
    const struct refusal refusal = {*destination, decision.reason, decision.guard};
    (json ? print_json : print_text)(&refusal, decision.rule);
    return !decision_allows(decision.reason);
}

int commands_explain(char *const *arguments)
{
    AUTO_SETTINGS struct settings settings = settings_defaults();
    bool json = false;
    const struct option_group groups[] = {{"Rules", SETTINGS_POLICY, &settings},
                                          {NULL, SETTINGS_LISTS, &settings},
                                          {"Output", OUTPUT_OPTIONS, &json},
                                          {0}};
    AUTO_STRINGS struct strings operands = options_parse(&USAGE, groups, arguments);
    if (operands.count != 1)
        options_fail(&USAGE, "name one host or URL");

    struct error error;
    struct destination destination;
    if (!rule_parse_destination(operands.items[0], &destination, &error))
        options_fail(&USAGE, "'%s': %s", operands.items[0], error.text);
    if (destination.port == 0)
        destination.port = PORT_HTTPS;
    AUTO_PLACES struct places places = {0};
    AUTO_RULES struct rules rules = {0};
    if (!places_find(&places, &error) || !rules_load(&settings, &places, &rules, &error))
        return output_failure(&error);
    return explain(rules.policy, &destination, json);
}
