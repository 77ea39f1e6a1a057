/*
 * The inih library splits lines after 199 bytes, and joins an indented line to the previous line.
 * To avoid both, next_line() gives inih one trimmed line at a time, only up to the `=`, and keeps
 * the value in `struct parser`.
 */
#include "launcher/config/ini.h"

#include "allowlist/file.h"
#include "common/text.h"
#include "launcher/util/spelling.h"

#include <ctype.h>
#include <fcntl.h>
#include <ini.h>

struct parser {
    struct settings *settings;
    enum layer layer;
    const char *source;
    struct reader rest;
    unsigned line;
    struct reader value;
    bool failed;
    struct error *error;
};

/* Fills `error` from errno, and preserves errno. */
static bool fail_to_read(const char *path, struct error *error)
{
    const int cause = errno;
    if (cause == EFBIG)
        error_format(error, "%s: a file of settings has at most 1 MiB", path);
    else
        error_format(error, "cannot read %s: %m", path);
    errno = cause;
    return false;
}

bool ini_read(const char *path, struct buffer *text, struct error *error)
{
    AUTO_CLOSE const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return fail_to_read(path, error);
    if (!buffer_read_file(text, fd, INI_MAX_SIZE))
        return fail_to_read(path, error);
    errno = EILSEQ;
    if (reader_contains(buffer_bytes(text), '\0'))
        return error_set(error, "%s: the file is UTF-16 or has NUL bytes; save it as UTF-8", path);
    return true;
}

/* Trims spaces, tabs and no-break spaces from both ends, and byte order marks from the start. */
static struct reader without_blanks(struct reader text)
{
    for (size_t length = SIZE_MAX; length != text.length;) {
        length = text.length;
        text = reader_trimmed(text);
        if (!reader_skip(&text, "\xef\xbb\xbf"))
            reader_skip(&text, "\xc2\xa0");
        if (text.length >= 2 && memcmp(text.data + text.length - 2, "\xc2\xa0", 2) == 0)
            text.length -= 2;
    }
    return text;
}

/* A comment starts at a # or ; that begins a word outside quotes. */
static struct reader without_comment(struct reader line)
{
    for (size_t i = 0; i < line.length; i++) {
        const char c = line.data[i];
        const bool begins = i == 0 || isblank(line.data[i - 1]);
        if ((c == '#' || c == ';') && begins)
            return without_blanks((struct reader){line.data, i});
        const bool opens = (c == '"' || c == '\'') && (begins || line.data[i - 1] == '=');
        const char *closing = opens ? memchr(line.data + i + 1, c, line.length - i - 1) : NULL;
        if (closing)
            i = (size_t)(closing - line.data);
    }
    return line;
}

static char *next_line(char *out, int size, void *context)
{
    struct parser *parser = context;
    if (parser->failed || parser->rest.length == 0)
        return NULL;
    parser->line++;
    struct reader line = without_comment(without_blanks(file_next_line(&parser->rest)));
    size_t length = 0;
    while (length < line.length) {
        const char c = line.data[length++];
        if (c == '=' || c == ':' || c == ']')
            break;
    }
    snprintf(out, (size_t)size, "%.*s", (int)length, line.data);
    reader_take(&line, length, NULL);
    parser->value = without_blanks(line);
    /* inih would silently ignore text after a section's ], so make the line a syntax error. */
    if (*out == '[' && parser->value.length > 0)
        snprintf(out, (size_t)size, "[");
    return out;
}

static bool refuse_key(const char *name, struct error *error)
{
    struct spelling spelling = {.typed = name};
    for (enum key_id id = 0; id < KEY_COUNT; id++)
        spelling_consider(&spelling, KEYS[id].name);
    if (spelling.closest)
        return error_set(error, "'%s' is not a key; did you mean '%s'?", name, spelling.closest);
    return error_set(error, "'%s' is not a key; they are the options of: sbx-net run --help", name);
}

static bool check_key(const struct option_spec *key, const char *section, enum layer layer,
                      struct error *error)
{
    if (!key->section)
        return error_set(error, "'%s' can only be an option", key->name);
    if (!reader_is(reader_trimmed(reader_of(section)), key->section))
        return error_set(error, "'%s' belongs under [%s]", key->name, key->section);
    if (layer == LAYER_PROJECT && (key->traits & TRAIT_ACTS_OUTSIDE))
        return error_set(error, "'%s' acts outside the sandbox, so a project cannot set it",
                         key->name);
    if (layer == LAYER_ADMIN && !(key->traits & TRAIT_FOR_ADMIN))
        return error_set(
            error, "this file takes only deny, only, hide, strict, enforcement, learn and syslog");
    if (layer > LAYER_CONFIG && (key->traits & TRAIT_READ_EARLY))
        return error_set(error, "'%s' can be set only in config.ini or as an option", key->name);
    return true;
}

static struct reader unquoted(struct reader value)
{
    const char *start = value.data;
    const bool quoted = value.length >= 2 && (*start == '"' || *start == '\'') &&
                        memchr(start + 1, *start, value.length - 1) == start + value.length - 1;
    return quoted ? (struct reader){start + 1, value.length - 2} : value;
}

static bool add_key(struct parser *parser, const char *section, const char *name)
{
    enum key_id id;
    if (!keys_find(name, &id))
        return refuse_key(name, parser->error);
    const struct option_spec *key = &KEYS[id];
    if (!check_key(key, section, parser->layer, parser->error))
        return false;
    if (parser->layer == LAYER_PROFILE && id == KEY_PROFILE)
        return error_set(parser->error, "a profile cannot choose another");
    const struct reader value = key->traits & TRAIT_WORDS ? parser->value : unquoted(parser->value);
    if (value.length == 0)
        return error_set(parser->error, "'%s' has no value", key->name);
    AUTO_FREE char *text = memory_checked(strndup(value.data, value.length));
    settings_add(parser->settings, id, text, parser->layer, parser->source, parser->line);
    return true;
}

static int on_key(void *context, const char *section, const char *name, const char *unused)
{
    (void)unused;
    struct parser *parser = context;
    parser->failed = !add_key(parser, section, name);
    return !parser->failed;
}

bool ini_add_text(struct settings *settings, struct reader text, enum layer layer,
                  const char *source, struct error *error)
{
    struct parser parser = {
        .settings = settings, .layer = layer, .source = source, .rest = text, .error = error};
    const int line = ini_parse_stream(next_line, &parser, on_key, &parser);
    if (line == 0)
        return true;
    if (!parser.failed || (unsigned)line != parser.line)
        error_format(error, "write [SECTION] or KEY = VALUE, each on a line of its own");
    error_prefix(error, "%s:%d: ", source, line);
    return false;
}
