#include "launcher/tools/git_worktrees.h"

bool git_worktrees_set_up(const struct tool_context *tools, struct error *error)
{
    (void)tools;
    (void)error;
    return true;
}
