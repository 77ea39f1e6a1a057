#include "launcher/commands/shared.h"

#include "common/text.h"
#include "launcher/commands/commands.h"
#include "launcher/config/keys.h"
#include "launcher/config/project_index.h"

void choose_list(struct chosen *out, const struct usage *usage, bool reports,
                 char *const *arguments)
{
    static const struct option_spec PROJECT[] = {
        {"project", NULL, options_flag, 0, .help = "use this project's list, not your own"},
        {0},
    };
    *out = (struct chosen){0};
    const struct option_group groups[] = {{"Options", PROJECT, &out->project, NULL},
                                          settings_group(NULL, KEYS_SOURCES, &out->layers.settings),
                                          {NULL, reports ? OUTPUT_OPTIONS : NULL, &out->json, NULL},
                                          {0}};
    out->operands = options_parse(usage, groups, arguments);
    struct layers *layers = &out->layers;
    if (out->project && settings_last(&layers->settings, "allowlist"))
        options_fail(usage, "choose either --project or --allowlist");

    struct error error;
    if (!layers_load(layers, LAYERS_PERSONAL, NULL, &error))
        _exit(output_failure(&error));
    if (out->project && !reports)
        project_index_update(&layers->places, layers->project.root);
    out->list = out->project ? lists_of_project(&layers->project, &layers->places)
                             : lists_of_user(&layers->settings, &layers->places);
}

void choose_free(struct chosen *chosen)
{
    lists_free(&chosen->list);
    memory_strings_free(&chosen->operands);
    layers_free(&chosen->layers);
}

const struct option_spec OUTPUT_OPTIONS[] = {
    {"json", NULL, options_flag, 0, .help = "print JSON"},
    {0},
};

int output_failure(const struct error *error)
{
    error_report("%s", error->text);
    return COMMANDS_USAGE_STATUS;
}
