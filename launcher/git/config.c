#include "launcher/git/config.h"

#include "common/text.h"
#include "launcher/util/path.h"

#include <ctype.h>

struct parser {
    struct reader rest;
    struct buffer key;
    size_t section_length; /* of the start of `key` that the last header gave, with its dot */
    struct reader header;
};

/* CRLF and the end of the text both read as a newline. */
static uint8_t next(struct parser *parser)
{
    uint8_t c = '\n';
    if (!reader_skip(&parser->rest, "\r\n"))
        reader_u8(&parser->rest, &c);
    return c;
}

/* Unlike isspace(), git does not count a form feed or a vertical tab. */
static bool is_blank(uint8_t c)
{
    return c == ' ' || c == '\t' || c == '\r';
}

static bool is_name_character(uint8_t c)
{
    return isalnum(c) || c == '-';
}

static void add_byte(struct buffer *out, int c)
{
    buffer_add(out, &(uint8_t){(uint8_t)c}, 1);
}

static void skip_line(struct parser *parser)
{
    reader_item(&parser->rest, '\n');
}

/* Reads `"SUBSECTION"]`, after any blanks. */
static bool parse_subsection(struct parser *parser)
{
    uint8_t c = next(parser);
    while (is_blank(c))
        c = next(parser);
    if (c != '"')
        return false;
    add_byte(&parser->key, '.');
    for (c = next(parser); c != '"'; c = next(parser)) {
        if (c == '\\')
            c = next(parser);
        if (c == '\n')
            return false;
        add_byte(&parser->key, c);
    }
    return next(parser) == ']';
}

/* Reads a header, whose opening bracket is at `start`. */
static bool parse_header(struct parser *parser, const char *start)
{
    parser->key.length = 0;
    uint8_t c = next(parser);
    for (; is_name_character(c) || c == '.'; c = next(parser))
        add_byte(&parser->key, tolower(c));
    if (is_blank(c)) {
        if (!parse_subsection(parser))
            return false;
    } else if (c != ']' || parser->key.length == 0) {
        return false;
    }
    add_byte(&parser->key, '.');
    parser->section_length = parser->key.length;
    parser->header = (struct reader){start, (size_t)(parser->rest.data - start)};
    return true;
}

/* Reads what follows a backslash. A newline there continues the value on the next line. */
static bool parse_escape(struct parser *parser, struct buffer *value)
{
    static const char WRITTEN[] = "tbn\\\"";
    static const char MEANT[] = "\t\b\n\\\"";
    const uint8_t c = next(parser);
    const char *found = memchr(WRITTEN, c, sizeof WRITTEN - 1);
    if (found)
        add_byte(value, MEANT[found - WRITTEN]);
    return found || c == '\n';
}

/* An unquoted tab inside a value stays a tab. git before 2.45 reads a space there. */
static bool parse_value(struct parser *parser, struct buffer *value)
{
    size_t kept = 0;
    bool quoted = false;
    for (uint8_t c = next(parser); c != '\n'; c = next(parser)) {
        if (!quoted && (c == '#' || c == ';')) {
            skip_line(parser);
            break;
        }
        if (!quoted && is_blank(c)) {
            if (value->length > 0)
                add_byte(value, c);
            continue;
        }
        if (c == '"')
            quoted = !quoted;
        else if (c != '\\')
            add_byte(value, c);
        else if (!parse_escape(parser, value))
            return false;
        kept = value->length;
    }
    value->length = kept;
    add_byte(value, '\0');
    return !quoted;
}

/* Reads an entry, whose first letter is at `start`. */
static bool parse_entry(struct parser *parser, const char *start, git_config_entry_visitor *visit,
                        void *context)
{
    parser->key.length = parser->section_length;
    uint8_t c = (uint8_t)*start;
    for (; is_name_character(c); c = next(parser))
        add_byte(&parser->key, tolower(c));
    if (parser->key.length > GIT_CONFIG_MAX_KEY)
        return false;
    add_byte(&parser->key, '\0');
    while (c == ' ' || c == '\t')
        c = next(parser);
    AUTO_BUFFER struct buffer value = {0};
    if (c == '=') {
        if (!parse_value(parser, &value))
            return false;
    } else if (c != '\n') {
        return false;
    }
    const struct reader text = {start, (size_t)(parser->rest.data - start)};
    visit(&(struct git_config_entry){parser->key.memory, value.memory, text, parser->header},
          context);
    return true;
}

bool git_config_parse(struct reader text, git_config_entry_visitor *visit, void *context)
{
    reader_skip(&text, "\xef\xbb\xbf");
    struct parser parser = {.rest = text};
    bool valid = true;
    while (valid && parser.rest.length > 0) {
        const char *start = parser.rest.data;
        const uint8_t c = next(&parser);
        if (c == '#' || c == ';')
            skip_line(&parser);
        else if (c == '[')
            valid = parse_header(&parser, start);
        else if (isalpha(c))
            valid = parse_entry(&parser, start, visit, context);
        else
            valid = c == '\n' || is_blank(c);
    }
    buffer_free(&parser.key);
    return valid;
}

struct pair_visitor {
    git_config_visitor *visit;
    void *context;
};

static void visit_pair(const struct git_config_entry *entry, void *context)
{
    const struct pair_visitor *visitor = context;
    visitor->visit(entry->key, entry->value ? entry->value : "true", visitor->context);
}

bool git_config_visit(const char *path, git_config_visitor *visit, void *context)
{
    AUTO_BUFFER struct buffer file = {0};
    if (!path_read_file(path, GIT_CONFIG_MAX_SIZE, &file))
        return false;
    return git_config_parse(buffer_bytes(&file), visit_pair,
                            &(struct pair_visitor){visit, context});
}

bool git_config_key_is(const char *key, const char *pattern)
{
    const char *star = strchr(pattern, '*');
    if (!star)
        return strcmp(key, pattern) == 0;
    const size_t prefix = (size_t)(star - pattern);
    return strncmp(key, pattern, prefix) == 0 && text_ends_with(key + prefix, star + 1);
}

bool git_config_boolean(const char *value, bool *out)
{
    static const char *const WORDS[][2] = {
        {"false", "true"}, {"no", "yes"}, {"off", "on"}, {"0", "1"}, {"", "true"}};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
        *out = !value || strcasecmp(value, WORDS[i][1]) == 0;
        if (*out || strcasecmp(value, WORDS[i][0]) == 0)
            return true;
    }
    return false;
}
