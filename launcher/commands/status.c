/* `sbx-net status`: the live runs. */
#include "audit/scan.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/output.h"
#include "launcher/control/client.h"
#include "launcher/report/cells.h"

static const struct usage USAGE = {
    "status",
    "Usage: sbx-net status [OPTIONS]\n"
    "Shows your live runs.\n",
    false,
    COMMANDS_USAGE_STATUS,
};

static void print_run(const json_t *state)
{
    const bool stopped = json_object_get(state, "stopped");
    output_line("%s  pid %" PRIu64 "%s", scan_text(state, "run"), scan_number(state, "pid"),
                stopped ? "  stopped" : "");
    if (stopped)
        return;
    AUTO_FREE char *command = cells_command(state);
    const size_t questions = json_array_size(json_object_get(state, "questions"));
    output_line("  command    %s", command);
    output_line("  workspace  %s", scan_text(state, "workspace"));
    output_line("  new hosts  %s", scan_text(state, "approval"));
    output_line("  log        %s", scan_text(state, "log"));
    if (questions > 0)
        output_line("  questions  %zu; answer with: sbx-net approve", questions);
}

int commands_status(char *const *arguments)
{
    bool json = false;
    const struct option_group groups[] = {{"Output", OUTPUT_OPTIONS, &json}, {0}};
    AUTO_STRINGS struct strings operands = options_parse(&USAGE, groups, arguments);
    if (operands.count > 0)
        options_fail(&USAGE, "it takes no arguments");
    struct error error;
    AUTO_PLACES struct places places = {0};
    json_t *states = places_find(&places, &error) ? client_survey(&places, &error) : NULL;
    if (!states)
        return output_failure(&error);
    if (json) {
        output_json(json_pack("{so}", "runs", states));
        return 0;
    }
    if (json_array_size(states) == 0)
        output_line("No live runs.");
    for (size_t i = 0; i < json_array_size(states); i++)
        print_run(json_array_get(states, i));
    json_decref(states);
    return 0;
}
