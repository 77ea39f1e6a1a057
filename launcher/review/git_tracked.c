#include "launcher/review/git_tracked.h"

bool git_tracked_set_up(const struct tool_context *tools, struct error *error)
{
    (void)tools;
    (void)error;
    return true;
}
