/* `sbx-net run`: reads the settings, runs the command in the sandbox or without, and reports. */
#include "common/clock.h"
#include "launcher/commands/commands.h"
#include "launcher/config/profile.h"
#include "launcher/run/codex_config.h"
#include "launcher/run/retry.h"
#include "launcher/run/sandboxed.h"
#include "launcher/run/strict_remotes.h"
#include "launcher/run/unsandboxed.h"
#include "launcher/terminal/title.h"

static const struct usage USAGE = {
    "run",
    "Usage: sbx-net run [OPTIONS] [--] COMMAND...\n"
    "Runs COMMAND so that it reaches only allowed hosts and writes only to its workspace.\n\n"
    "  sbx-net run -- claude\n"
    "  sbx-net run -- npm install\n"
    "  sbx-net run --allow api.example.org --env API_KEY -- ./agent\n",
    true,
    ERROR_EXIT_STATUS,
};

/* A profile's arguments turn off the agent's own sandbox, so they apply only if `confined`. */
static void build_command(struct run_config *config, const struct strings *typed, bool confined)
{
    const size_t program = config->loaded.settings.program_index;
    for (size_t i = 0; i <= program; i++)
        memory_strings_add(&config->command, typed->items[i]);
    SETTINGS_EACH(line, &config->loaded.settings, KEY_ARGS) {
        if (confined || line->layer == LAYER_OPTION || line->layer == LAYER_CONFIG)
            memory_strings_add_all(&config->command, &line->words);
    }
    for (size_t i = program + 1; i < typed->count; i++)
        memory_strings_add(&config->command, typed->items[i]);
}

static bool load_config(struct run_config *config, const struct strings *typed, struct error *error)
{
    if (!config_load(&config->loaded, CONFIG_WITH_PROJECT, typed, error))
        return false;
    if (!strict_remotes_add_rules(&config->loaded, error))
        return false;
    if (config->loaded.settings.enforcement == ENFORCEMENT_OFF)
        return grants_resolve_none(&config->loaded, &config->grants, error);
    return grants_resolve(&config->loaded, &config->grants, error);
}

static void show_name(const struct settings *settings, const struct strings *typed,
                      char *const *arguments)
{
    if (!isatty(STDIN_FILENO) && !isatty(STDERR_FILENO))
        return;
    const bool is_agent = settings->profile && !settings->skips_profile_args;
    title_set(is_agent ? settings->profile : basename(typed->items[settings->program_index]),
              arguments);
}

/* The strings of `arguments` may be overwritten. */
static bool load_and_run(struct run *run, const struct strings *typed, char *const *arguments,
                         struct error *error)
{
    const struct settings *settings = &run->config.loaded.settings;
    if (!load_config(&run->config, typed, error))
        return false;
    show_name(settings, typed, arguments);
    const bool off = settings->enforcement == ENFORCEMENT_OFF;
    AUTO_FREE char *exempt = NULL;
    if (!off)
        exempt = unsandboxed_find_exemption(&run->config.grants, typed->items[0]);
    if (off || exempt) {
        build_command(&run->config, typed, false);
        return unsandboxed_run(run, exempt, error);
    }
    if (!run_sandbox_choose(&run->sandbox, settings, error))
        return false;
    const struct sandbox_features *available = &run->sandbox.available;
    build_command(&run->config, typed, available->landlock_abi > 0 || available->mounts);
    codex_config_apply(&run->config.loaded, &run->config.command);
    if (!settings->quiet)
        profile_report_unseen(settings, typed);
    if (settings->offer_retry)
        error_report("--offer-retry is on: if the command fails after refusals, you may be asked "
                     "to run it again");
    return sandboxed_run(run, error);
}

/* Executes `sbx-net run` again. The extra options go after the original ones, so that they win. */
static _Noreturn void run_again(const struct strings *options, const struct strings *command,
                                const struct strings *extra_options, const sigset_t *mask)
{
    struct strings words = {0};
    memory_strings_add(&words, "sbx-net");
    memory_strings_add(&words, "run");
    for (size_t i = 0; i < options->count && strcmp(options->items[i], "--") != 0; i++)
        memory_strings_add(&words, options->items[i]);
    memory_strings_add_all(&words, extra_options);
    memory_strings_add(&words, "--");
    memory_strings_add_all(&words, command);
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execv(self ? self : "/proc/self/exe", words.items);
    error_fatal("cannot run again: %m");
}

int commands_run(char *const *arguments)
{
    struct run run = {.log.started_ms = clock_ms(), .config.loaded.starts_run = true};
    const struct option_group groups[] = {SETTINGS_ALL_GROUPS(&run.config.loaded.settings), {0}};
    AUTO_STRINGS struct strings typed = options_parse(&USAGE, groups, arguments);
    if (typed.count == 0)
        options_fail(&USAGE, "name a command to run");

    AUTO_STRINGS struct strings options = {0};
    for (size_t i = 0; arguments[i + typed.count]; i++)
        memory_strings_add(&options, arguments[i]);

    struct error error = {""};
    if (!load_and_run(&run, &typed, arguments, &error)) {
        run_abandon(&run, &error);
        run_free(&run);
        return ERROR_EXIT_STATUS;
    }
    const int status = run_status(&run);
    run_summarise(&run);
    AUTO_STRINGS struct strings extra_options = retry_offer(&run, status);
    run_finish(&run, status);
    run_free(&run);
    if (extra_options.count > 0)
        run_again(&options, &typed, &extra_options, &run.signal_mask);
    if (!run.result.failed)
        supervisor_pass_on_interrupt(&run.result);
    return status;
}
