#include "launcher/config/secret_spec.h"

#include "common/text.h"
#include "launcher/config/profile.h"
#include "launcher/util/expand.h"
#include "launcher/util/sha256.h"
#include "proxy/inspect/secrets.h"

#include <ctype.h>

enum { PLACEHOLDER_DIGITS = 32 };

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

char *secret_spec_name(const char *text)
{
    return memory_format("%.*s", (int)name_length(text), text);
}

/* Agents take the address of their API from a variable, as a URL with a path. */
static char *host_of_url(const char *url, struct error *error)
{
    struct destination destination;
    if (strncasecmp(url, "https://", strlen("https://")) != 0) {
        error_format(error, "a secret is sent only over https");
        return NULL;
    }
    char text[DESTINATION_TEXT_SIZE];
    if (!rule_parse_destination(url, &destination, error))
        return NULL;
    host_format_destination(&destination, text);
    return memory_string(text);
}

/*
 * Expands variables, also in the middle of the host name, where a cloud region goes. Returns NULL
 * if a variable is not set.
 */
static char *expand_host(const char *written)
{
    AUTO_FREE char *start = expand_start(written, "~");
    if (!start)
        return NULL;
    text_drop_userinfo(start);
    const char *inner = strstr(start, "${");
    if (!inner)
        return memory_string(start);
    AUTO_FREE char *rest = expand_start(inner, "~");
    return rest ? memory_format("%.*s%s", (int)(inner - start), start, rest) : NULL;
}

static bool add_host(struct reader item, struct strings *hosts, struct error *error)
{
    AUTO_FREE char *written = memory_format("%.*s", (int)item.length, item.data);
    AUTO_FREE char *expanded = expand_host(written);
    if (!expanded)
        return error_set(error, "that environment variable is not set; write ${NAME:-OTHER}");
    AUTO_FREE char *text =
        strstr(expanded, "://") ? host_of_url(expanded, error) : memory_string(expanded);
    AUTO_RULE struct rule rule = {0};
    if (!text)
        return false;
    if (!rule_parse(reader_of(text), false, &rule, error))
        return false;
    const bool one_address =
        rule.kind == RULE_RANGE && rule.range.prefix == address_bits(&rule.range.base);
    if (rule.deny || strpbrk(text, " \t") ||
        !(one_address || (rule.name && rule.kind != RULE_PRESET)))
        return error_set(error,
                         "a secret is for named hosts, as in GH_TOKEN@github.com,api.github.com");
    memory_strings_add(hosts, text);
    return true;
}

bool secret_spec_list_hosts(const char *text, struct strings *hosts, struct error *error)
{
    const size_t length = name_length(text);
    if (length == 0 || text[length] != '@')
        return error_set(error, "write NAME@HOST, and give the value in that environment variable "
                                "or by --secret-command");
    struct reader rest = reader_of(text + length + 1);
    for (bool more = true; more;) {
        more = reader_contains(rest, ',');
        if (!add_host(reader_trimmed(reader_item(&rest, ',')), hosts, error))
            return false;
    }
    return true;
}

bool secret_spec_parse(const char *text, struct host_set *hosts, struct error *error)
{
    AUTO_STRINGS struct strings listed = {0};
    if (!secret_spec_list_hosts(text, &listed, error))
        return false;
    for (size_t i = 0; hosts && i < listed.count; i++) {
        if (!host_set_add(hosts, reader_of(listed.items[i]), error))
            return false;
    }
    return true;
}

bool secret_spec_check_command(const char *text, struct error *error)
{
    const size_t length = name_length(text);
    if (length == 0 || text[length] != '=' || !text[length + 1])
        return error_set(error, "write NAME=COMMAND");
    return true;
}

static const struct setting *find_assignment(const struct settings *settings, enum key_id key,
                                             const char *name)
{
    const struct setting *last = NULL;
    SETTINGS_EACH(line, settings, key) {
        if (text_starts_with(line->value, name) && line->value[strlen(name)] == '=')
            last = line;
    }
    return last;
}

const struct setting *secret_spec_find_command(const struct settings *settings, const char *name)
{
    return find_assignment(settings, KEY_SECRET_COMMAND, name);
}

bool secret_spec_lacks_host(const struct setting *line)
{
    if (!profile_is_built_in(line))
        return false;
    AUTO_FREE char *host = expand_host(strchr(line->value, '@') + 1);
    return !host;
}

bool secret_spec_applies(const struct settings *settings, const struct setting *line)
{
    if (secret_spec_lacks_host(line))
        return false;
    if (line->layer == LAYER_OPTION)
        return true;
    AUTO_FREE char *name = secret_spec_name(line->value);
    const char *value = getenv(name);
    const bool has_value = (value && *value) || secret_spec_find_command(settings, name);
    const struct setting *env_line = find_assignment(settings, KEY_ENV, name);
    const bool is_overridden = env_line && env_line->layer > line->layer;
    return has_value && !is_overridden;
}

bool secret_spec_gives_placeholder(const struct settings *settings, const struct setting *line)
{
    if (!secret_spec_applies(settings, line))
        return false;
    return secret_spec_parse(line->value, NULL, NULL);
}

char *secret_spec_placeholder(const char *name)
{
    char digest[SHA256_HEX_SIZE];
    sha256_hex(reader_of(name), digest);
    return memory_format(SECRET_SPEC_PLACEHOLDER_START "%.*s", PLACEHOLDER_DIGITS, digest);
}

struct reader secret_spec_trim_value(struct reader value)
{
    while (value.length > 0 && value.length <= SECRETS_MAX_VALUE &&
           isspace((unsigned char)value.data[value.length - 1]))
        value.length--;
    return reader_trimmed(value);
}

bool secret_spec_check_value(struct reader value, struct error *error)
{
    if (value.length == 0)
        return error_set(
            error, "it has no value; export that environment variable, or use --secret-command");
    if (value.length > SECRETS_MAX_VALUE)
        return error_set(error, "a secret has at most %d bytes", SECRETS_MAX_VALUE);
    for (uint8_t c; reader_u8(&value, &c);) {
        if (iscntrl(c))
            return error_set(
                error,
                "its value has several lines or a control character, so it cannot go in a header");
    }
    return true;
}
