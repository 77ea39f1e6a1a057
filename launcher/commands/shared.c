#include "launcher/commands/shared.h"

#include "audit/scan.h"
#include "common/text.h"
#include "launcher/commands/commands.h"
#include "launcher/config/project_index.h"
#include "launcher/config/settings.h"
#include "launcher/inside/client.h"

void shared_select_list(struct list_selection *out, const struct usage *usage, bool read_only,
                        char *const *arguments)
{
    static const struct option_spec PROJECT[] = {
        {"project", NULL, options_flag, 0, .help = "use this project's allowlist, not your own"},
        {0},
    };
    static const struct option_spec NO_OPTIONS[] = {{0}};
    *out = (struct list_selection){0};
    const struct option_group groups[] = {
        {"Options", PROJECT, .target = &out->project},
        {NULL, read_only ? SHARED_JSON_OPTION : NO_OPTIONS, .target = &out->json},
        settings_sources_group(&out->config.settings),
        {0}};
    out->operands = options_parse(usage, groups, arguments);
    struct config *config = &out->config;
    if (out->project && settings_last(&config->settings, KEY_ALLOWLIST))
        options_fail(usage, "choose either --project or --allowlist");

    struct error error;
    if (!config_load(config, CONFIG_PERSONAL, NULL, &error))
        _exit(shared_fail(&error));
    if (out->project && !read_only)
        project_index_update(&config->xdg, config->project.root);
    out->list = out->project ? allowlist_file_of_project(&config->project, &config->xdg)
                             : allowlist_file_of_user(&config->settings, &config->xdg);
}

void shared_free_selection(struct list_selection *selection)
{
    allowlist_file_free(&selection->list);
    memory_strings_free(&selection->operands);
    config_free(&selection->config);
}

const struct option_spec SHARED_JSON_OPTION[] = {
    {"json", NULL, options_flag, 0, .help = "print JSON"},
    {0},
};

bool shared_confirm(const char *question)
{
    fflush(stdout);
    fprintf(stderr, "%s [y/N] ", question);
    char line[64];
    if (!fgets(line, sizeof line, stdin))
        return false;
    return strcasecmp(line, "y\n") == 0 || strcasecmp(line, "yes\n") == 0;
}

void shared_refuse_settings_inside(const struct usage *usage, const struct settings *settings)
{
    if (settings->count > 0)
        options_fail(usage, "inside a sandbox the answer is about that run, so leave out --%s",
                     settings->lines[0].key->name);
}

bool shared_check_own_run(const char *name, struct error *error)
{
    json_auto_t *status = inside_ask_json(INSIDE_STATUS, "", error);
    if (!status)
        return false;
    const char *run = scan_text(json_array_get(json_object_get(status, "runs"), 0), "run");
    if (text_starts_with(run, name) || text_ends_with(run, name))
        return true;
    return error_set(error, "inside a sandbox, only its own run can be read, which is %s", run);
}

int shared_fail(const struct error *error)
{
    error_report("%s", error->text);
    return COMMANDS_USAGE_STATUS;
}
