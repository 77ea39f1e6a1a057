/*
 * Filters Bundler's settings. Bundler reads the file with a small parser of its own, which expects
 * one BUNDLE_NAME: "VALUE" on each line.
 */
#include "launcher/tools/filter.h"

#include "allowlist/file.h"
#include "common/memory.h"
#include "launcher/tools/credential.h"

static void add_line(struct reader line, struct buffer *out)
{
    const char *colon = line.length ? memmem(line.data, line.length, ": ", strlen(": ")) : NULL;
    struct reader name;
    if (!colon)
        return;
    if (!reader_take(&line, (size_t)(colon - line.data), &name))
        return;
    reader_skip(&line, ":");
    line = reader_trimmed(line);
    const bool has_single_quotes = reader_skip(&line, "'");
    bool has_quotes = has_single_quotes;
    if (!has_quotes)
        has_quotes = reader_skip(&line, "\"");
    const char quote = has_single_quotes ? '\'' : '"';
    const struct reader value = reader_trimmed(reader_item(&line, has_quotes ? quote : '#'));
    if (!credential_is_bundler_setting(name, value))
        return;
    AUTO_FREE char *entry = memory_format("%.*s: %c%.*s%c\n", (int)name.length, name.data, quote,
                                          (int)value.length, value.data, quote);
    credential_strip_urls(entry);
    buffer_format(out, "%s", entry);
}

bool filter_bundler(struct reader text, const struct strings *variables, struct buffer *out)
{
    (void)variables;
    reader_skip(&text, "\xef\xbb\xbf");
    buffer_format(out, "---\n");
    while (text.length > 0)
        add_line(file_next_line(&text), out);
    return true;
}
