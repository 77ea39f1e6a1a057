#include "launcher/commands/outside_only.h"

#include "common/buffer.h"
#include "launcher/commands/commands.h"
#include "launcher/util/words.h"

/* `approve`, `publish` and `host-port` exit with this when they find no run. */
enum { NO_RUN_STATUS = 1 };

static bool is_one_of(const char *name, const char *names)
{
    for (struct reader rest = reader_of(names); rest.length > 0;) {
        if (reader_equals(reader_item(&rest, ' '), reader_of(name)))
            return true;
    }
    return false;
}

/* The options of `run` and `exec` end at the command, which may have a --help of its own. */
static bool asks_for_help(char *const *arguments)
{
    return *arguments && is_one_of(*arguments, "--help -h");
}

static bool has_operand(char *const *arguments)
{
    for (; *arguments; arguments++) {
        if (**arguments != '-')
            return true;
    }
    return false;
}

/* With no file, `check` would take the user's hidden allowlist for an empty one. */
static bool works_inside(const char *name, char *const *arguments)
{
    if (is_one_of(name, "why explain list status log import") || asks_for_help(arguments))
        return true;
    return strcmp(name, "check") == 0 && has_operand(arguments);
}

int outside_only_check(const char *name, char *const *arguments)
{
    if (works_inside(name, arguments))
        return 0;
    AUTO_BUFFER struct buffer line = {0};
    buffer_format(&line, "sbx-net %s", name);
    for (; *arguments; arguments++) {
        AUTO_FREE char *word = words_quote(*arguments);
        buffer_format(&line, " %s", word);
    }
    const bool starts_run = strcmp(name, "run") == 0;
    error_report("%s`%s` works only outside the sandbox. The user must run it there:\n%.*s",
                 starts_run ? "this is a sandbox already, so the command can be run as it is.\n"
                            : "",
                 name, (int)line.length, line.memory);
    if (is_one_of(name, "run exec proxy"))
        return ERROR_EXIT_STATUS;
    return is_one_of(name, "approve publish host-port") ? NO_RUN_STATUS : COMMANDS_USAGE_STATUS;
}
