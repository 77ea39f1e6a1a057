#include "launcher/commands/output.h"

#include "common/text.h"
#include "launcher/commands/commands.h"

#include <stdarg.h>

const struct option_spec OUTPUT_OPTIONS[] = {
    {"json", NULL, options_flag, 0, .help = "print JSON"},
    {0},
};

void output_json(json_t *value)
{
    json_dumpf(memory_checked(value), stdout, JSON_COMPACT | JSON_ENSURE_ASCII);
    json_decref(value);
    putchar('\n');
}

void output_line(const char *format, ...)
{
    struct error line;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line.text, sizeof line.text, format, arguments);
    va_end(arguments);
    char shown[TEXT_ESCAPED_SIZE(sizeof line.text)];
    text_for_terminal(line.text, shown, sizeof shown);
    puts(shown);
}

int output_failure(const struct error *error)
{
    error_report("%s", error->text);
    return COMMANDS_USAGE_STATUS;
}
