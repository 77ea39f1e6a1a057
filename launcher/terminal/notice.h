/* Messages for the user while the command is running. */
#pragma once

#include "launcher/terminal/terminal.h"

/* Like error_report, but never waits. `terminal` may be NULL. */
void notice_say(struct terminal *terminal, const char *format, ...) PRINTF_LIKE(2, 3);
