/* `sbx-net doctor`: tries each step of a run, and then a whole one. */
#include "audit/record.h"
#include "launcher/backend/native/probe.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/shared.h"
#include "launcher/config/load.h"
#include "launcher/config/settings.h"
#include "launcher/run/sandbox.h"
#include "launcher/util/path.h"

static const struct usage USAGE = {
    "doctor",
    "Usage: sbx-net doctor [OPTIONS]\n"
    "Tries each step of a run with these options, and shows what works, what is weaker on this\n"
    "kernel, and how to fix it. Exits with 0 only if such a run works.\n",
    false,
    COMMANDS_USAGE_STATUS,
};

/* Appends the result to `checks`, or prints it as text if `checks` is NULL. */
static void report_check(json_t *checks, const char *name, const struct probe_result *result)
{
    static const char *const OUTCOME_NAMES[] = {[PROBE_WORKS] = "ok",
                                                [PROBE_WEAKER] = "weaker",
                                                [PROBE_FAILED] = "failed",
                                                [PROBE_UNTRIED] = "untried"};
    const char *outcome = OUTCOME_NAMES[result->outcome];
    if (checks) {
        json_array_append_new(checks, json_pack("{ss ss so}", "name", name, "outcome", outcome,
                                                "detail", record_string(result->detail.text)));
        return;
    }
    struct error detail = result->detail;
    char *rest = detail.text;
    while (rest) {
        const char *line = strsep(&rest, "\n");
        print_line("%-8s%-*s%s", outcome, *line ? 12 : 0, name, line);
        outcome = "";
        name = "";
    }
}

static void add_words(struct strings *words, const char *const *list)
{
    while (*list)
        memory_strings_add(words, *list++);
}

static bool workspace_contains_home(const struct config *config)
{
    AUTO_PATH struct path home = {0};
    if (!path_resolve("/", config->xdg.home, &home, NULL))
        return false;
    return path_within(home.text, config->project.workspace);
}

/* Runs `true` in a sandbox, with the options that `doctor` was given. */
static struct probe_result try_run(const struct config *config)
{
    AUTO_STRINGS struct strings words = {0};
    add_words(&words, (const char *[]){"sbx-net", "run", NULL});
    const struct settings *settings = &config->settings;
    for (const struct setting *line = settings->lines; line < settings->lines + settings->count;
         line++) {
        AUTO_FREE char *option =
            memory_format("--%s=%s", line->key->name, line->pattern ? line->written : line->value);
        if (line->layer == LAYER_OPTION)
            memory_strings_add(&words, option);
    }
    /* No run may start in the home folder. That is no fault of the machine, so try elsewhere. */
    const bool at_home = workspace_contains_home(config);
    if (at_home)
        memory_strings_add(&words, "--workspace=/usr");
    /* A log with the usual name would be mistaken for the log of the latest run. */
    AUTO_FREE char *log = memory_format("%s/doctor-%d", config->xdg.logs, getpid());
    if (!settings->log)
        add_words(&words, (const char *[]){"--log", log, NULL});
    if (settings_last(settings, KEY_ENFORCEMENT)->layer != LAYER_ADMIN)
        memory_strings_add(&words, "--enforcement=require");
    add_words(&words, (const char *[]){"--", "true", NULL});
    struct probe_result result = probe_program(words.items);
    unlink(log);
    if (result.outcome == PROBE_WORKS)
        error_format(&result.detail,
                     at_home ? "in a project's folder, but not in this one, which holds your home"
                             : "in this folder");
    return result;
}

static struct probe_result load_settings(struct config *config)
{
    struct probe_result failure = {.outcome = PROBE_FAILED};
    if (!config_load(config, CONFIG_WITH_PROJECT, NULL, &failure.detail))
        return failure;
    if (config->settings.enforcement == ENFORCEMENT_OFF)
        return (struct probe_result){
            PROBE_WEAKER,
            {"enforcement is off, so runs have no sandbox. To change that: sbx-net enable"}};
    return (struct probe_result){.outcome = PROBE_WORKS};
}

/* The grants keep a client that a command could have written from being run. */
static struct probe_result check_engine(const struct backend_ops *backend,
                                        const struct config *config)
{
    struct probe_result result = {.outcome = PROBE_FAILED};
    struct grants grants = {0};
    if (grants_resolve(config, &grants, &result.detail)) {
        if (backend->describe_engine(&grants, &result.detail))
            result.outcome = PROBE_WORKS;
    }
    grants_free(&grants);
    return result;
}

int commands_doctor(char *const *arguments)
{
    bool json = false;
    AUTO_CONFIG struct config config = {0};
    const struct option_group groups[] = {{"Output", SHARED_JSON_OPTION, .target = &json},
                                          SETTINGS_ALL_GROUPS(&config.settings),
                                          {0}};
    AUTO_STRINGS struct strings operands = options_parse(&USAGE, groups, arguments);
    if (operands.count > 0)
        options_fail(&USAGE, "it takes only options");

    const struct probe_result settings = load_settings(&config);
    struct probe_result results[PROBE_COUNT];
    probe_all(config.settings.max_landlock_abi, results);

    json_t *checks = json ? json_array() : NULL;
    struct run_sandbox sandbox = {0};
    run_sandbox_assume(&sandbox, &config.settings);
    bool can_run = settings.outcome < PROBE_FAILED;
    for (enum probe probe = 0; probe < PROBE_COUNT; probe++) {
        report_check(checks, probe_name(probe), &results[probe]);
        can_run &= results[probe].outcome < PROBE_FAILED || !sandbox.enforced.needs_kernel_layers;
    }
    report_check(checks, "settings", &settings);
    if (can_run && sandbox.backend->describe_engine && !workspace_contains_home(&config)) {
        const struct probe_result engine = check_engine(sandbox.backend, &config);
        report_check(checks, sandbox.backend->name, &engine);
        can_run = engine.outcome < PROBE_FAILED;
    }
    struct probe_result run = {PROBE_UNTRIED, {"it needs what failed above"}};
    if (can_run)
        run = try_run(&config);
    report_check(checks, "run", &run);
    if (json)
        print_json(json_pack("{sb so}", "works", run.outcome == PROBE_WORKS, "checks", checks));
    return run.outcome != PROBE_WORKS;
}
