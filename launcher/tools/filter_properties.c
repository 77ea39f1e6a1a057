/*
 * Filters gradle.properties. A build script can read a credential from a property of any name, so a
 * property of unknown meaning is kept only if its value is a boolean or a URL.
 */
#include "launcher/tools/filter.h"

#include "common/memory.h"
#include "common/text.h"
#include "launcher/tools/credential.h"
#include "launcher/tools/filter_value.h"

#define BLANKS " \t\f"

/* Returns the next line, joined with those that a final backslash continues. */
static char *next_line(const char **text)
{
    AUTO_BUFFER struct buffer line = {0};
    const char *c = *text + strspn(*text, BLANKS);
    if (*c == '#' || *c == '!')
        c += strcspn(c, "\n");
    while (*c && *c != '\n') {
        if (c[0] == '\\' && c[1] == '\n') {
            c += 2 + strspn(c + 2, BLANKS);
            continue;
        }
        const size_t length = *c == '\\' && c[1] ? 2 : 1;
        buffer_add(&line, c, length);
        c += length;
    }
    *text = *c ? c + 1 : c;
    buffer_add(&line, "", 1);
    return memory_string(line.memory);
}

static bool is_kept(const char *key, const char *value)
{
    static const char *const KNOWN[] = {"org.gradle.", "kotlin.",           "android.",
                                        "kapt.",       "systemProp.javax.", "systemProp.java."};
    if (!*key || credential_is_jvm_proxy(reader_of(key)))
        return false;
    if (credential_is_switch(reader_trimmed(reader_of(value))))
        return true;
    if (credential_is_jvm_name(reader_of(key)) || text_starts_with(key, "org.gradle.project."))
        return false;
    for (size_t i = 0; i < COUNT_OF(KNOWN); i++) {
        if (text_starts_with(key, KNOWN[i]))
            return true;
    }
    return text_starts_with(value, "https://") || text_starts_with(value, "http://");
}

bool filter_properties(struct reader text, const struct strings *variables, struct buffer *out)
{
    (void)variables;
    AUTO_FREE char *copy = filter_value_normalise(text);
    for (const char *rest = copy; *rest;) {
        AUTO_FREE char *escaped = next_line(&rest);
        AUTO_FREE char *line = memory_replaced(escaped, "\\://", "://");
        const size_t length = strcspn(line, "=:" BLANKS);
        AUTO_FREE char *key = memory_format("%.*s", (int)length, line);
        char *value = line + length + strspn(line + length, BLANKS);
        value += *value == '=' || *value == ':';
        value += strspn(value, BLANKS);
        /* Escapes can spell any name, and can keep a URL with a password from looking like one. */
        if (strchr(key, '\\') || strstr(value, "\\u00") || strstr(value, "\\/"))
            continue;
        if (!is_kept(key, value))
            continue;
        credential_strip_options(value);
        credential_strip_urls(value);
        buffer_format(out, "%s=%s\n", key, value);
    }
    return true;
}
