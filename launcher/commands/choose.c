#include "launcher/commands/choose.h"

#include "launcher/commands/output.h"

void choose_list(struct chosen *out, const struct usage *usage, bool reports,
                 char *const *arguments)
{
    static const struct option_spec PROJECT[] = {
        {"project", NULL, options_flag, 0, "use this project's list, not your own"},
        {0},
    };
    *out = (struct chosen){.settings = settings_defaults()};
    const struct option_group groups[] = {{"Options", PROJECT, &out->project},
                                          {NULL, SETTINGS_LISTS, &out->settings},
                                          {NULL, reports ? OUTPUT_OPTIONS : NULL, &out->json},
                                          {0}};
    out->operands = options_parse(usage, groups, arguments);
    if (out->project && out->settings.allowlist)
        options_fail(usage, "choose either --project or --allowlist");

    struct error error;
    AUTO_PROJECT struct project project = {0};
    if (!places_find(&out->places, &error) ||
        (out->project && !project_find(&out->places, out->settings.workspace, &project, &error)))
        _exit(output_failure(&error));
    out->list = out->project ? lists_of_project(&project, &out->places)
                             : lists_of_user(&out->settings, &out->places);
}

void choose_free(struct chosen *chosen)
{
    lists_free(&chosen->list);
    places_free(&chosen->places);
    memory_strings_free(&chosen->operands);
    settings_free(&chosen->settings);
}
