#include "launcher/tools/git_login.h"

bool git_login_set_up(const struct tool_context *tools, struct error *error)
{
    (void)tools;
    (void)error;
    return true;
}
