#include "launcher/util/print.h"

#include "audit/scan.h"
#include "common/memory.h"
#include "common/text.h"

#include <stdarg.h>
#include <time.h>

enum { MAX_COMMAND = 200, MAX_CELL = 2048 };

bool print_wants_colour(void)
{
    const char *no_color = getenv("NO_COLOR");
    return isatty(STDOUT_FILENO) && !(no_color && *no_color);
}

const char *print_colour_code(enum colour colour)
{
    static const char *const CODES[] = {
        [COLOUR_NONE] = "",           [COLOUR_RED] = "\033[31m", [COLOUR_GREEN] = "\033[32m",
        [COLOUR_YELLOW] = "\033[33m", [COLOUR_DIM] = "\033[2m",  [COLOUR_BOLD] = "\033[1m",
        [COLOUR_CYAN] = "\033[36m"};
    return CODES[colour];
}

void print_padded(const char *text, int width, enum colour colour)
{
    char shown[MAX_CELL];
    text_for_terminal(text, shown, sizeof shown);
    printf("%s%-*s%s", print_colour_code(colour), width, shown, colour ? PRINT_COLOUR_RESET : "");
}

void print_format_bytes(uint64_t count, char out[PRINT_CELL_SIZE])
{
    static const char *const UNITS[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    double amount = (double)count;
    size_t unit = 0;
    for (; amount >= 999.5; unit++)
        amount /= 1000;
    snprintf(out, PRINT_CELL_SIZE, "%.*f %s", unit > 0 && amount < 99.95, amount, UNITS[unit]);
}

void print_format_duration(uint64_t ms, char out[PRINT_CELL_SIZE])
{
    const uint64_t seconds = ms / 1000;
    if (seconds == 0)
        snprintf(out, PRINT_CELL_SIZE, "%" PRIu64 " ms", ms);
    else if (seconds < 60)
        snprintf(out, PRINT_CELL_SIZE, "%.1f s", (double)ms / 1000);
    else if (seconds < 3600)
        snprintf(out, PRINT_CELL_SIZE, "%" PRIu64 "m %02" PRIu64 "s", seconds / 60, seconds % 60);
    else
        snprintf(out, PRINT_CELL_SIZE, "%" PRIu64 "h %02" PRIu64 "m", seconds / 3600,
                 seconds / 60 % 60);
}

static bool format_local_time(const char *time, char out[PRINT_CELL_SIZE])
{
    struct tm parts = {0};
    if (!strptime(time, "%FT%T", &parts))
        return false;
    const time_t timestamp = timegm(&parts);
    if (timestamp == -1)
        return false;
    return strftime(out, PRINT_CELL_SIZE, "%F %T", localtime_r(&timestamp, &parts)) > 0;
}

void print_format_time(const char *time, char out[PRINT_CELL_SIZE])
{
    if (!format_local_time(time, out))
        text_copy(out, PRINT_CELL_SIZE, "?");
}

char *print_format_command(const json_t *record)
{
    const json_t *words = json_object_get(record, "command");
    AUTO_BUFFER struct buffer line = {0};
    for (size_t i = 0; i < json_array_size(words) && line.length <= MAX_COMMAND; i++) {
        const char *word = json_string_value(json_array_get(words, i));
        const char *quote = !word || !*word || strpbrk(word, " \t\n") ? "'" : "";
        buffer_format(&line, "%s%s%s%s", i ? " " : "", quote, word ? word : "", quote);
    }
    const bool cut = line.length > MAX_COMMAND;
    return memory_format("%.*s%s", cut ? MAX_COMMAND : (int)line.length, buffer_bytes(&line).data,
                         cut ? "..." : "");
}

void print_json(json_t *value)
{
    json_dumpf(memory_checked(value), stdout, JSON_COMPACT | JSON_ENSURE_ASCII);
    json_decref(value);
    putchar('\n');
}

void print_line(const char *format, ...)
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
