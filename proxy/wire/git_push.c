#include "proxy/wire/git_push.h"

#include <sys/param.h>

enum { LENGTH_DIGITS = 4, MAX_PACKET = 65520, SHA1_DIGITS = 40, SHA256_DIGITS = 64 };

enum { BAND_REPORT = 1, BAND_MESSAGE = 2 };

/* What the next packet belongs to. */
enum section {
    SECTION_SHALLOW,
    SECTION_COMMANDS,
    SECTION_CERTIFICATE_VERSION,
    SECTION_CERTIFICATE_HEADER,
    SECTION_CERTIFICATE_COMMANDS,
    SECTION_SIGNATURE,
    SECTION_AFTER_CERTIFICATE,
    SECTION_OPTIONS,
    SECTION_PACK,
};

struct parser {
    enum section section;
    bool has_options;
    struct operation_content *out;
    struct git_push_features *features;
};

static bool has_text(struct reader bytes, const char *text)
{
    return memmem(bytes.data, bytes.length, text, strlen(text)) != NULL;
}

/* Unlike reader_skip, this minds letter case, as git does. */
static bool skip_exactly(struct reader *bytes, const char *prefix)
{
    const size_t length = strlen(prefix);
    if (length > bytes->length || memcmp(bytes->data, prefix, length) != 0)
        return false;
    return reader_take(bytes, length, NULL);
}

static bool starts_exactly(struct reader bytes, const char *prefix)
{
    return skip_exactly(&bytes, prefix);
}

static int hex_value(char c)
{
    if (c >= '0' && c <= '9')
        return c - '0';
    return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

/* Takes one pkt-line. The payload of a flush packet is empty, and no other may be. */
static enum parse_result take_packet(struct reader *bytes, struct reader *payload)
{
    struct reader digits;
    if (!reader_take(bytes, LENGTH_DIGITS, &digits))
        return PARSE_INCOMPLETE;
    size_t length = 0;
    for (size_t i = 0; i < LENGTH_DIGITS; i++) {
        const int value = hex_value(digits.data[i]);
        if (value < 0)
            return PARSE_INVALID;
        length = length * 16 + (size_t)value;
    }
    if (length > MAX_PACKET || (length > 0 && length <= LENGTH_DIGITS))
        return PARSE_INVALID;
    if (!reader_take(bytes, length > 0 ? length - LENGTH_DIGITS : 0, payload))
        return PARSE_INCOMPLETE;
    return PARSE_DONE;
}

static bool is_object_id(struct reader text)
{
    for (size_t i = 0; i < text.length; i++) {
        if (hex_value(text.data[i]) < 0)
            return false;
    }
    return text.length == SHA1_DIGITS || text.length == SHA256_DIGITS;
}

static bool is_all_zeros(struct reader id)
{
    while (skip_exactly(&id, "0"))
        continue;
    return id.length == 0;
}

/* A server that stores refs as files could take a name such as a/../main for another ref. */
static bool is_ref_name(struct reader name)
{
    if (name.length > GIT_PUSH_MAX_REF || !starts_exactly(name, "refs/"))
        return false;
    for (size_t i = 0; i < name.length; i++) {
        if ((unsigned char)name.data[i] <= ' ' || strchr("\x7f~^:?*[\\", name.data[i]))
            return false;
    }
    const char last = name.data[name.length - 1];
    return last != '/' && last != '.' && !has_text(name, "..") && !has_text(name, "//") &&
           !has_text(name, "/.") && !has_text(name, "@{");
}

static bool read_command(struct parser *parser, struct reader line)
{
    const struct reader old_id = reader_item(&line, ' ');
    const struct reader new_id = reader_item(&line, ' ');
    if (!is_object_id(old_id) || !is_object_id(new_id) || old_id.length != new_id.length ||
        !is_ref_name(line))
        return false;
    const struct ref_update update = {memory_checked(strndup(line.data, line.length)),
                                      is_all_zeros(new_id)};
    MEMORY_APPEND(parser->out->refs, parser->out->ref_count, update);
    return true;
}

/* Gitea's repo.private=false publishes the repository. GitLab's options can merge the branch. */
static void read_option(struct parser *parser, struct reader option)
{
    /* GitLab has aliases for the part before the dot, and allows spaces around it. */
    static const char *const GITLAB_KEYS[] = {"auto_merge", "merge_when", "target_project"};
    const struct reader name = reader_trimmed(reader_item(&option, '='));
    parser->features->acts_beyond_refs |= reader_starts_with(name, "repo.");
    for (size_t i = 0; i < COUNT_OF(GITLAB_KEYS); i++)
        parser->features->acts_beyond_refs |= has_text(name, GITLAB_KEYS[i]);
}

static bool has_control(struct reader text)
{
    for (uint8_t c; reader_u8(&text, &c);) {
        if (c < ' ')
            return true;
    }
    return false;
}

static bool read_first_command(struct parser *parser, struct reader line)
{
    if (skip_exactly(&line, "shallow "))
        return is_object_id(line);
    const struct reader command = reader_item(&line, '\0');
    if (has_control(line))
        return false;
    parser->features->wants_report = has_text(line, "report-status");
    parser->features->wants_side_band = has_text(line, "side-band-64k");
    parser->has_options = has_text(line, "push-options");
    if (reader_equals(command, reader_of("push-cert"))) {
        parser->section = SECTION_CERTIFICATE_VERSION;
        return true;
    }
    parser->section = SECTION_COMMANDS;
    return read_command(parser, command);
}

/*
 * git joins a certificate's packets, and looks for the commands between the first blank line and
 * the last start of a signature. So each packet must be one whole line, and no line elsewhere may
 * look like a command.
 */
static bool read_certificate_line(struct parser *parser, struct reader line)
{
    const bool starts_signature = starts_exactly(line, "-----BEGIN ");
    if (has_control(line))
        return false;
    if (parser->section == SECTION_CERTIFICATE_COMMANDS) {
        if (!starts_signature)
            return read_command(parser, line);
        parser->section = SECTION_SIGNATURE;
        return parser->out->ref_count > 0;
    }
    struct reader words = line;
    const struct reader first_word = reader_item(&words, ' ');
    if (starts_signature || (first_word.length >= SHA1_DIGITS && words.length > 0))
        return false;
    if (parser->section == SECTION_CERTIFICATE_VERSION) {
        parser->section = SECTION_CERTIFICATE_HEADER;
        return starts_exactly(line, "certificate version ");
    }
    if (reader_equals(line, reader_of("push-cert-end"))) {
        const bool is_signed = parser->section == SECTION_SIGNATURE;
        parser->section = SECTION_AFTER_CERTIFICATE;
        return is_signed;
    }
    if (parser->section == SECTION_CERTIFICATE_HEADER && line.length == 0)
        parser->section = SECTION_CERTIFICATE_COMMANDS;
    if (skip_exactly(&line, "push-option "))
        read_option(parser, line);
    return true;
}

static bool is_in_certificate(const struct parser *parser)
{
    return parser->section >= SECTION_CERTIFICATE_VERSION && parser->section <= SECTION_SIGNATURE;
}

static bool read_packet(struct parser *parser, struct reader line)
{
    if (line.length == 0) {
        if (is_in_certificate(parser))
            return false;
        const bool options_follow = parser->has_options && parser->section != SECTION_OPTIONS;
        parser->section = options_follow ? SECTION_OPTIONS : SECTION_PACK;
        return true;
    }
    const bool has_newline = line.data[line.length - 1] == '\n';
    line.length -= has_newline;
    if (is_in_certificate(parser)) {
        if (!has_newline)
            return false;
        return read_certificate_line(parser, line);
    }
    if (parser->section == SECTION_SHALLOW)
        return read_first_command(parser, line);
    if (parser->section == SECTION_COMMANDS)
        return read_command(parser, line);
    if (parser->section != SECTION_OPTIONS || has_control(line))
        return false;
    read_option(parser, line);
    return true;
}

enum parse_result git_push_parse(struct reader bytes, bool is_whole, struct operation_content *out,
                                 struct git_push_features *features)
{
    const enum parse_result unfinished = is_whole ? PARSE_INVALID : PARSE_INCOMPLETE;
    struct parser parser = {.out = out, .features = features};
    *features = (struct git_push_features){0};
    while (parser.section != SECTION_PACK) {
        struct reader payload = {0};
        const enum parse_result result = take_packet(&bytes, &payload);
        if (result != PARSE_DONE)
            return result == PARSE_INCOMPLETE ? unfinished : result;
        if (!read_packet(&parser, payload))
            return PARSE_INVALID;
    }
    if (out->ref_count > 0)
        return PARSE_DONE;
    if (bytes.length > 0)
        return PARSE_INVALID;
    return is_whole ? PARSE_DONE : PARSE_INCOMPLETE;
}

void git_push_add_rejection(struct buffer *report, const char *ref, const char *why)
{
    const size_t length = LENGTH_DIGITS + strlen("ng  \n") + strlen(ref) + strlen(why);
    buffer_format(report, "%04zxng %s %s\n", length, ref, why);
}

static void add_to_band(struct buffer *out, int band, struct reader bytes)
{
    while (bytes.length > 0) {
        struct reader part = {0};
        reader_take(&bytes, MIN(bytes.length, MAX_PACKET - LENGTH_DIGITS - 1), &part);
        buffer_format(out, "%04zx%c", LENGTH_DIGITS + 1 + part.length, band);
        buffer_add(out, part.data, part.length);
    }
}

void git_push_write_response(const struct git_push_features *features, struct reader report,
                             struct reader message, struct buffer *out)
{
    AUTO_BUFFER struct buffer whole = {0};
    buffer_format(&whole, "000eunpack ok\n");
    buffer_add(&whole, report.data, report.length);
    buffer_format(&whole, "0000");
    if (!features->wants_side_band) {
        buffer_add(out, buffer_bytes(&whole).data, whole.length);
        return;
    }
    add_to_band(out, BAND_MESSAGE, message);
    add_to_band(out, BAND_REPORT, buffer_bytes(&whole));
    buffer_format(out, "0000");
}
