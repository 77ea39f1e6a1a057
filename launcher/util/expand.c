#include "launcher/util/expand.h"

#include "common/text.h"

#include <string.h>

static const char *closing_brace(const char *text)
{
    for (int depth = 0; *text; text++) {
        depth += (*text == '{') - (*text == '}');
        if (*text == '}' && depth == 0)
            return text;
    }
    return NULL;
}

static bool starts_at_home(const char *text)
{
    return text[0] == '~' && (text[1] == '/' || text[1] == '\0');
}

char *expand_start(const char *text, const char *home)
{
    if (starts_at_home(text))
        return memory_format("%s%s", home, text + 1);
    const char *end = text_starts_with(text, "${") ? closing_brace(text) : NULL;
    if (!end)
        return memory_string(text);
    AUTO_FREE char *name = memory_checked(strndup(text + 2, (size_t)(end - text) - 2));
    char *fallback = strstr(name, ":-");
    if (fallback)
        *fallback = '\0';
    const char *value = getenv(name);
    /* In a list of folders, such as GOPATH, tools write to the first folder. */
    if (value && *value)
        return memory_format("%.*s%s", (int)strcspn(value, *value == '/' ? ":" : ""), value,
                             end + 1);
    if (!fallback)
        return NULL;
    AUTO_FREE char *start = expand_start(fallback + 2, home);
    if (!start)
        return NULL;
    return memory_format("%s%s", start, end + 1);
}

const char *expand_rest(const char *text)
{
    if (starts_at_home(text))
        return text + 1;
    const char *end = text_starts_with(text, "${") ? closing_brace(text) : NULL;
    return end ? end + 1 : text;
}
