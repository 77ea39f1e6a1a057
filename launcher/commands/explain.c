/* `sbx-net explain`: what a run would do about a host, a path or a variable, without touching the
 * network. */
#include "allowlist/advice.h"
#include "audit/value.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/output.h"
#include "launcher/sandbox/environment.h"
#include "launcher/settings/keys.h"
#include "launcher/settings/rules.h"
#include "launcher/view/reach.h"
#include "proxy/names/interfaces.h"

static const struct usage USAGE = {
    "explain",
    "Usage: sbx-net explain [OPTIONS] HOST[:PORT] | URL | --path PATH | --variable NAME\n"
    "Shows what a run with these options would do about it, and why. The port is 443 unless "
    "given.\n"
    "Exits with 0 if it is within reach, and 1 if not. Nothing is looked up, so a name that is\n"
    "allowed here can still be refused for the address that it resolves to.\n",
    false,
    COMMANDS_USAGE_STATUS,
};

struct subject {
    const char *path;
    const char *variable;
    bool json;
};

static const struct option_spec OPTIONS[] = {
    {"path", "PATH", options_text, offsetof(struct subject, path),
     .help = "ask about a file or folder"},
    {"variable", "NAME", options_text, offsetof(struct subject, variable),
     .help = "ask about a variable"},
    {0},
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

static int explain_host(const struct layers *layers, const char *text, bool json)
{
    struct error error;
    struct destination destination;
    if (!rule_parse_destination(text, &destination, &error))
        options_fail(&USAGE, "'%s': %s", text, error.text);
    if (destination.port == 0)
        destination.port = PORT_HTTPS;
    AUTO_RULES struct rules rules = {0};
    if (!rules_load(layers, &rules, &error))
        return output_failure(&error);

    struct interfaces interfaces = {0};
    const struct own_addresses *own = interfaces_addresses(&interfaces);
    if (!own)
        error_fatal("cannot list this machine's addresses: %m");
    const struct decision decision = decision_for_destination(rules.policy, &destination, own);
    interfaces_free(&interfaces);
    const struct refusal refusal = {destination, decision.reason, decision.guard};
    (json ? print_json : print_text)(&refusal, decision.rule);
    return !decision_allows(decision.reason);
}

static void print_finding(const char *kind, const char *name, const char *verdict, const char *why,
                          const char *remedy, bool json)
{
    if (json) {
        output_json(json_pack("{so ss so so*}", kind, value_of_text(name), "verdict", verdict,
                              "reason", value_of_text(why), "suggestion",
                              *remedy ? value_of_text(remedy) : NULL));
        return;
    }
    output_line("%s is %s: %s", name, verdict, why);
    if (*remedy)
        output_line("  to change that: %s", remedy);
}

static int explain_path(const struct grants *grants, const struct view *view,
                        const struct subject *subject)
{
    static const char *const VERDICTS[] = {[REACH_WRITABLE] = "writable",
                                           [REACH_READ_ONLY] = "read-only",
                                           [REACH_REPLACED] = "replaced",
                                           [REACH_HIDDEN] = "hidden"};
    struct error error;
    AUTO_PATH struct path path = {0};
    if (!path_resolve_typed(grants->home.text, subject->path, &path, &error))
        return output_failure(&error);
    const struct reach reach = reach_of(grants, view, path.text);
    print_finding("path", path.text, VERDICTS[reach.kind], reach.why.text, reach.remedy.text,
                  subject->json);
    return reach.kind >= REACH_REPLACED;
}

/* No value is printed, since the ones that people ask about are mostly keys. */
static int explain_variable(const struct settings *settings, const struct view *view,
                            const struct subject *subject)
{
    const char *name = subject->variable;
    AUTO_FREE char *probe = memory_format("%s=caller's", name);
    AUTO_STRINGS struct strings built =
        environment_build((char *[]){probe, NULL}, settings, &view->variables, "", "/");
    const char *inside = environment_find(&built, name);
    struct error why = {"it is not on the list of harmless variables"};
    if (inside)
        error_format(&why, strcmp(inside, probe) == 0 ? "it is on the list of harmless variables"
                                                      : "sbx-net gives it a value of its own");
    SETTINGS_EACH(line, settings, "env") {
        AUTO_FREE char *origin = settings_origin(line);
        AUTO_FREE char *value = settings_shown_value(line);
        const bool passes = inside && strcmp(inside, probe) == 0;
        if (environment_matches(line->value, name) && passes == !strchr(line->value, '='))
            error_format(&why, "env = %s (%s)", value, origin);
    }
    AUTO_FREE char *remedy = inside ? memory_string("") : memory_format("--env %s", name);
    print_finding("variable", name,
                  !inside                      ? "dropped"
                  : strcmp(inside, probe) == 0 ? "passed"
                                               : "set",
                  why.text, remedy, subject->json);
    return !inside;
}

int commands_explain(char *const *arguments)
{
    AUTO_LAYERS struct layers layers = {0};
    struct subject subject = {0};
    const struct option_group groups[] = {{"Options", OPTIONS, &subject, NULL},
                                          {NULL, OUTPUT_OPTIONS, &subject.json, NULL},
                                          KEYS_ALL_GROUPS(&layers.settings),
                                          {0}};
    AUTO_STRINGS struct strings operands = options_parse(&USAGE, groups, arguments);
    if (operands.count + !!subject.path + !!subject.variable != 1)
        options_fail(&USAGE, "name one host, URL, --path or --variable");

    struct error error;
    if (!layers_load(&layers, LAYERS_WITH_PROJECT, NULL, &error))
        return output_failure(&error);
    if (operands.count > 0)
        return explain_host(&layers, operands.items[0], subject.json);
    AUTO_GRANTS struct grants grants = {0};
    AUTO_VIEW struct view view = {0};
    /* Where no run could start, the variables are still known. */
    if ((!grants_resolve(&layers, &grants, &error) ||
         !view_plan(&grants, &(struct strings){0}, false, &view, &error)) &&
        subject.path)
        return output_failure(&error);
    return subject.path ? explain_path(&grants, &view, &subject)
                        : explain_variable(&layers.settings, &view, &subject);
}
