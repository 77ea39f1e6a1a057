#include "launcher/terminal/notice.h"

#include "common/text.h"

#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

/* On a pipe that nobody reads the notice is dropped. What it tells of is in the log as well. */
void notice_say(struct terminal *terminal, const char *format, ...)
{
    struct error message;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message.text, sizeof message.text, format, arguments);
    va_end(arguments);
    for (char *end; (end = strchr(message.text, '\n'));)
        *end = ' ';

    char line[sizeof "sbx-net: " + sizeof message.text];
    text_for_terminal(message.text, stpcpy(line, "sbx-net: "), sizeof message.text);
    if ((!terminal || !terminal_say(terminal, line)) &&
        poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, 0) > 0)
        fprintf(stderr, "%s\n", line);
}
