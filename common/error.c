#include "common/error.h"

#include "common/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void error_format(struct error *error, const char *format, ...)
{
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
}

void error_prefix(struct error *error, const char *format, ...)
{
    if (!error)
        return;
    struct error prefix;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(prefix.text, sizeof prefix.text, format, arguments);
    va_end(arguments);
    const struct error cause = *error;
    error_format(error, "%s%s", prefix.text, cause.text);
}

/* Later lines are indented, so that a file name with a newline cannot forge a message of ours. */
PRINTF_LIKE(1, 0) static void report(const char *format, va_list arguments)
{
    struct error message;
    vsnprintf(message.text, sizeof message.text, format, arguments);

    const char *prefix = "sbx-net: ";
    for (char *rest = message.text; rest; prefix = "  ") {
        char line[TEXT_ESCAPED_SIZE(sizeof message.text)];
        text_for_terminal(strsep(&rest, "\n"), line, sizeof line);
        fprintf(stderr, "%s%s\n", prefix, line);
    }
}

void error_report(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(format, arguments);
    va_end(arguments);
}

void error_fatal(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(format, arguments);
    va_end(arguments);
    _exit(ERROR_EXIT_STATUS);
}
