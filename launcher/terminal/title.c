#include "launcher/terminal/title.h"

#include "common/buffer.h"

#include <errno.h>

/*
 * tmux shows the base name of the first word in /proc/PID/cmdline. With the slash, that word names
 * no program, so a tool that restores panes cannot start the agent without its sandbox.
 */
void title_set(const char *name, char *const *arguments)
{
    while (arguments[1])
        arguments++;
    char *start = program_invocation_name;
    const char *end = strchr(*arguments, '\0');
    AUTO_BUFFER struct buffer title = {0};
    buffer_format(&title, "/%s", name);
    for (const char *word = start; word <= end; word += strlen(word) + 1)
        buffer_format(&title, " %s", word);
    memcpy(start, title.memory, (size_t)(end - start));
}
