#include "launcher/run/findings.h"

#include "audit/record.h"
#include "audit/scan.h"
#include "launcher/config/secret_spec.h"

struct finding {
    const char *kind; /* "path" or "variable" */
    const char *name;
    const char *verdict;
    const char *why;
    const char *remedy;  /* an option, or empty */
    const char *pattern; /* or NULL */
    bool is_protected;
};

static json_t *as_json(const struct finding *finding)
{
    return json_pack("{so ss so so* so* so*}", finding->kind, record_string(finding->name),
                     "verdict", finding->verdict, "reason", record_string(finding->why),
                     "suggestion", *finding->remedy ? record_string(finding->remedy) : NULL,
                     "pattern", finding->pattern ? record_string(finding->pattern) : NULL,
                     "protected", finding->is_protected ? json_true() : NULL);
}

json_t *finding_of_path(const char *path, const struct path_access *access)
{
    static const char *const VERDICTS[] = {[ACCESS_WRITABLE] = "writable",
                                           [ACCESS_READ_ONLY] = "read-only",
                                           [ACCESS_REPLACED] = "replaced",
                                           [ACCESS_HIDDEN] = "hidden"};
    return as_json(&(struct finding){"path", path, VERDICTS[access->kind], access->why.text,
                                     access->remedy.text, access->pattern, access->is_protected});
}

static const char *variable_verdict(const char *inside, bool passes)
{
    if (!inside)
        return "dropped";
    return passes ? "passed" : "set";
}

json_t *finding_of_variable(const struct settings *settings, const struct run_sandbox *sandbox,
                            const char *name)
{
    AUTO_FREE char *probe = environment_sample_variable(settings, name);
    const struct environment_spec spec = run_sandbox_environment(sandbox, settings);
    AUTO_STRINGS struct strings built = environment_build((char *[]){probe, NULL}, &spec);
    const char *inside = environment_find(&built, name);
    const bool passes = inside && strcmp(inside, probe) == 0;
    struct error why = {"it is not on the list of harmless environment variables"};
    if (inside)
        error_format(&why, passes ? "it is on the list of harmless environment variables"
                                  : "sbx-net gives it a value of its own");
    SETTINGS_EACH(line, settings, KEY_ENV) {
        AUTO_FREE char *origin = settings_origin(line);
        AUTO_FREE char *value = settings_shown_value(line);
        if (environment_matches(line->value, name) && passes == !strchr(line->value, '='))
            error_format(&why, "env = %s (%s)", value, origin);
    }
    environment_explain_wildcard(settings, probe, &why);
    SETTINGS_EACH(line, settings, KEY_SECRET) {
        AUTO_FREE char *origin = settings_origin(line);
        AUTO_FREE char *secret_name = secret_spec_name(line->value);
        if (strcmp(secret_name, name) == 0 && secret_spec_gives_placeholder(settings, line))
            error_format(&why, "it holds a placeholder, by secret = %s (%s)", line->value, origin);
    }
    AUTO_FREE char *remedy = inside ? memory_string("") : memory_format("--env %s", name);
    const char *verdict = variable_verdict(inside, passes);
    return as_json(&(struct finding){"variable", name, verdict, why.text, remedy, NULL, false});
}

bool finding_is_in_reach(const json_t *finding)
{
    const char *verdict = scan_text(finding, "verdict");
    return strcmp(verdict, "replaced") != 0 && strcmp(verdict, "hidden") != 0 &&
           strcmp(verdict, "dropped") != 0;
}
