#include "launcher/trace/mask.h"

#include "common/buffer.h"
#include "common/text.h"
#include "proxy/inspect/secrets.h"

enum { MIN_VALUE_LENGTH = 8 };

static const char NAME_CHARACTERS[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
static const char QUOTES[] = "\"'";

static bool ends_with_word(struct reader name, const char *word)
{
    const size_t length = strlen(word);
    return name.length >= length &&
           strncasecmp((const char *)name.data + name.length - length, word, length) == 0;
}

/* Only the end counts, so that --max-tokens and --password-file are left alone. */
static bool is_secret_name(struct reader name)
{
    static const char *const ENDS[] = {
        "token",      "secret",     "password",    "passwd",        "passphrase", "_pass",
        "-pass",      "_pwd",       "_key",        "api-key",       "apikey",     "access-key",
        "secret-key", "credential", "credentials", "authorization", "_auth",      "-auth",
        "cookie",     "signature",  "bearer",      "_pat",
    };
    for (size_t i = 0; i < COUNT_OF(ENDS); i++) {
        if (ends_with_word(name, ENDS[i]))
            return true;
    }
    return reader_is(name, "key") || reader_is(name, "sig");
}

void mask_add_value(struct strings *values, const char *value)
{
    if (strlen(value) >= MIN_VALUE_LENGTH)
        memory_strings_add(values, value);
}

void mask_add_variables(struct strings *values, const struct strings *environment)
{
    for (size_t i = 0; i < environment->count; i++) {
        struct reader variable = reader_of(environment->items[i]);
        const struct reader name = reader_item(&variable, '=');
        if (variable.length > 0 && is_secret_name(name))
            mask_add_value(values, environment->items[i] + name.length + 1);
    }
}

char *mask_values(const struct strings *values, const char *text)
{
    char *masked = memory_string(text);
    for (size_t i = 0; i < values->count; i++) {
        char *next = memory_replaced(masked, values->items[i], MASK_TEXT);
        free(masked);
        masked = next;
    }
    return masked;
}

/* curl's options for USER:PASSWORD. Other programs use them too, but with no colon in the value. */
static bool is_login_option(struct reader name)
{
    return reader_is(name, "-u") || reader_is(name, "--user") || reader_is(name, "--proxy-user");
}

static bool is_secret_option(struct reader name)
{
    return name.length > 0 && name.data[0] == '-' && is_secret_name(name);
}

/* Returns the length of what stands between a name and its value, or 0 if no value follows. */
static size_t separator_length(struct reader name, const char *after)
{
    const size_t quotes = strspn(after, "\\\"'"); /* as after a key in JSON */
    if (after[quotes] == '=')
        return quotes + 1;
    if (after[quotes] == ':')
        return quotes + 1 + strspn(after + quotes + 1, " ");
    if (name.data[0] == '-' || ends_with_word(name, "bearer"))
        return strspn(after, " ");
    return 0;
}

/* `value` follows its separator, and any opening quote. */
static size_t value_length(const char *value, bool is_whole_word)
{
    if (strchr(QUOTES, value[-1]))
        return strcspn(value, (const char[]){value[-1], '\0'});
    if (is_whole_word)
        return strlen(value);
    const bool is_header = value[-1] == ':' || (value[-1] == ' ' && value[-2] == ':');
    return strcspn(value, is_header ? "\"'\n" : "\"'\n\t &;");
}

/* Copies the name at `text` and any secret value after it, masked. Returns the rest. */
static const char *copy_name(struct buffer *out, const char *text, bool starts_word)
{
    const struct reader name = {(const void *)text, strspn(text, NAME_CHARACTERS)};
    const char *after = text + name.length;
    AUTO_FREE char *alone = memory_checked(strndup(text, name.length));
    if (secrets_known_prefix(alone)) {
        buffer_format(out, "%s" MASK_TEXT, secrets_known_prefix(alone));
        return after;
    }
    buffer_add(out, text, name.length);
    if (!is_login_option(name) && !is_secret_name(name))
        return after;
    const size_t separator = separator_length(name, after);
    if (separator == 0)
        return after;
    const char *value = after + separator + strspn(after + separator, "\\");
    value += *value && strchr(QUOTES, *value);
    const size_t length = value_length(value, starts_word && *text == '-' && *after == '=');
    if (length == 0 || (is_login_option(name) && !memchr(value, ':', length)))
        return after;
    buffer_format(out, "%.*s" MASK_TEXT, (int)(value - after), after);
    return value + length;
}

static char *mask_word(const struct strings *values, const char *word)
{
    AUTO_FREE char *known = mask_values(values, word);
    text_drop_userinfo(known);
    struct buffer out = {0};
    for (const char *text = known; *text;) {
        if (strchr(NAME_CHARACTERS, *text))
            text = copy_name(&out, text, text == known);
        else
            buffer_add(&out, text++, 1);
    }
    buffer_add(&out, "", 1);
    return out.memory;
}

static bool is_secret_after(const char *previous, const char *word)
{
    if (previous[strspn(previous, NAME_CHARACTERS)] != '\0')
        return false;
    if (is_login_option(reader_of(previous)))
        return strchr(word, ':') != NULL;
    /* A bare name is that of a setting, as in `aws configure set aws_secret_access_key VALUE`. */
    if (strchr(previous, '_') && is_secret_name(reader_of(previous)))
        return *word != '-';
    return is_secret_option(reader_of(previous));
}

struct strings mask_command(const struct strings *values, const struct strings *words)
{
    struct strings masked = {0};
    for (size_t i = 0; i < words->count; i++) {
        const bool is_secret = i > 0 && is_secret_after(words->items[i - 1], words->items[i]);
        AUTO_FREE char *word = mask_word(values, is_secret ? MASK_TEXT : words->items[i]);
        memory_strings_add(&masked, word);
    }
    return masked;
}
