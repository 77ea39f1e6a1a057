#include "launcher/config/expand.h"

#include "common/text.h"

#include <string.h>
#include <wordexp.h>

static const char *closing_brace(const char *text)
{
    for (int depth = 0; *text; text++) {
        depth += (*text == '{') - (*text == '}');
        if (*text == '}' && depth == 0)
            return text;
    }
    return NULL;
}

char *expand_start(const char *text, const char *home)
{
    if (text[0] == '~' && (text[1] == '/' || text[1] == '\0'))
        return memory_format("%s%s", home, text + 1);
    const char *end = text_starts_with(text, "${") ? closing_brace(text) : NULL;
    if (!end)
        return memory_string(text);
    AUTO_FREE char *name = memory_checked(strndup(text + 2, (size_t)(end - text) - 2));
    char *other = strstr(name, ":-");
    if (other)
        *other = '\0';
    const char *value = getenv(name);
    if (value && *value) /* of a list of folders, such as GOPATH, the first is the one written to */
        return memory_format("%.*s%s", (int)strcspn(value, *value == '/' ? ":" : ""), value,
                             end + 1);
    AUTO_FREE char *start = other ? expand_start(other + 2, home) : NULL;
    return start ? memory_format("%s%s", start, end + 1) : NULL;
}

bool expand_words(const char *text, struct strings *out, struct error *error)
{
    wordexp_t split;
    if (wordexp(text, &split, WRDE_NOCMD | WRDE_UNDEF) != 0)
        return error_set(error, "write plain words, with quotes around any of | & ; < > ( ) { } $");
    for (size_t i = 0; i < split.we_wordc; i++)
        memory_strings_add(out, split.we_wordv[i]);
    wordfree(&split);
    return true;
}
