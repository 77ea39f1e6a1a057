#include "launcher/tools/credential.h"

#include "common/memory.h"
#include "common/text.h"

#include <ctype.h>

enum { MAX_NUMBER = 999999 };

/* clang-format off */
static const char *const CREDENTIAL_ENDINGS[] = {
    "key", "keys", "token", "secret", "secrets", "password", "passwords", "passwd", "passphrase",
    "credential", "credentials", "cookie", "cookies", "username", NULL,
};
static const char *const CREDENTIAL_WORDS[] = {
    "auth", "authorization", "bearer", "creds", "dsn", "headers", "jwt", "otp", "pass", "pat", "pw",
    "pwd", NULL,
};
/* After any other word, "tokens" are a model's units of text. */
static const char *const BEFORE_TOKENS[] = {"api", "oauth", "access", "refresh", "session", NULL};
/* A name with one of these before the credential's word turns a feature on or off. */
static const char *const SWITCH_WORDS[] = {"skip", "disable", "enable", NULL};
/* A name that ends in one of these says something about a credential, and does not hold it. */
static const char *const SETTING_ENDINGS[] = {
    "file", "keyfile", "path", "dir", "descriptor", "ms", "ttl", "type", "threshold", "hosts", "url",
    "registry", "index", NULL,
};
static const char *const BUNDLER_TEXT_SETTINGS[] = {
    "bin", "cache_path", "console", "gem__ci", "gem__linter", "gem__test", "gemfile", "only", "path",
    "shebang", "ssl_ca_cert", "ssl_client_cert", "system_bindir", "trust___policy", "trust-policy",
    "user_config", "version", "with", "without", NULL,
};
/* clang-format on */

static bool is_one_of(struct reader word, const char *const *words)
{
    for (; *words; words++) {
        if (reader_is(word, *words))
            return true;
    }
    return false;
}

/* An ending is enough, since names such as APIKEY and authtoken have no separator. */
static bool has_credential_ending(struct reader word)
{
    do {
        if (is_one_of(word, CREDENTIAL_ENDINGS))
            return true;
    } while (reader_take(&word, 1, NULL));
    return false;
}

/* Returns an empty word at the end of the name. */
static struct reader next_word(struct reader *name)
{
    while (name->length > 0 && !isalpha((unsigned char)name->data[0]))
        reader_take(name, 1, NULL);
    size_t length = 0;
    for (bool after_lower = false; length < name->length; length++) {
        const unsigned char c = (unsigned char)name->data[length];
        if (!isalpha(c) || (after_lower && isupper(c)))
            break;
        after_lower = islower(c);
    }
    struct reader word = {0};
    reader_take(name, length, &word);
    return word;
}

struct reader credential_last_word(struct reader name)
{
    struct reader last = {0};
    for (struct reader word; (word = next_word(&name)).length > 0;)
        last = word;
    return last;
}

/* In "@auth:registry" and "//keys.example/:_authToken", only the end names a setting. */
static struct reader without_scope(struct reader name)
{
    if (!reader_contains(name, '/') && !reader_contains(name, '@'))
        return name;
    while (reader_until(&name, '/', NULL))
        continue;
    reader_item(&name, ':');
    return name;
}

bool credential_is_name(struct reader name)
{
    name = without_scope(name);
    if (is_one_of(credential_last_word(name), SETTING_ENDINGS))
        return false;
    for (struct reader previous = {0}, word; (word = next_word(&name)).length > 0;
         previous = word) {
        if (is_one_of(word, SWITCH_WORDS))
            return false;
        if (is_one_of(word, CREDENTIAL_WORDS) || has_credential_ending(word))
            return true;
        if (reader_is(word, "tokens") && is_one_of(previous, BEFORE_TOKENS))
            return true;
    }
    return false;
}

bool credential_is_proxy(struct reader name)
{
    const struct reader word = credential_last_word(without_scope(name));
    return reader_is(word, "proxy") || reader_is(word, "noproxy");
}

bool credential_is_switch(struct reader value)
{
    return reader_is(value, "true") || reader_is(value, "false");
}

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

/* Bun also takes a token after the path, as in https://HOST/:_authToken=VALUE. */
static void strip_parameters(char *url)
{
    for (char *mark = url;; mark++) {
        mark += strcspn(mark, "?&:/ \t\n");
        if (!*mark || isspace(*mark))
            return;
        const struct reader name = {mark + 1, strcspn(mark + 1, "=?&:/ \t\n")};
        if (name.data[name.length] != '=')
            continue;
        if (!credential_is_name(name) && !reader_is(name, "sig"))
            continue;
        const char *end = name.data + strcspn(name.data, " \t\n\"'");
        memmove(mark, end, strlen(end) + 1);
        return;
    }
}

void credential_strip_urls(char *text)
{
    text_drop_userinfo(text);
    while ((text = strstr(text, "://"))) {
        text += strlen("://");
        strip_parameters(text);
    }
}

/* Expands $NAME, or ${NAME} with any fallback after the name. NULL means: keep the value as is. */
static char *expand_variable(const char *value)
{
    if (*value != '$')
        return NULL;
    const bool has_braces = value[1] == '{';
    const char *start = value + 1 + has_braces;
    AUTO_FREE char *name = memory_checked(strndup(start, name_length(start)));
    const char *end = has_braces ? strchr(start, '}') : start + strlen(name);
    const char *content = getenv(name);
    if (!end || !content || !*content || credential_is_name(reader_of(name)))
        return NULL;
    /* Only Bun expands a variable without braces, and only if the variable is a whole URL. */
    if (!has_braces && (*end || !strstr(content, "://")))
        return NULL;
    AUTO_FREE char *stripped = memory_string(content);
    credential_strip_urls(stripped);
    if (strpbrk(stripped, "\"'\\\r\n")) /* These would end the string that holds the value. */
        return NULL;
    return memory_format("%s%s", stripped, end + has_braces);
}

char *credential_clean_value(const char *value)
{
    char *expanded = expand_variable(value);
    char *clean = expanded ? expanded : memory_string(value);
    credential_strip_urls(clean);
    return clean;
}

static bool has_prefix(struct reader text, const char *prefix)
{
    return reader_skip(&text, prefix);
}

/* A host may well be called mirror.example or build.example, so the value has to fit too. */
bool credential_is_bundler_setting(struct reader name, struct reader value)
{
    uint64_t number;
    if (!reader_skip(&name, "BUNDLE_"))
        return false;
    if (is_one_of(name, BUNDLER_TEXT_SETTINGS) || credential_is_switch(value))
        return true;
    if (text_to_number(value.data, value.length, MAX_NUMBER, &number))
        return true;
    if (reader_skip(&name, "MIRROR__"))
        return has_prefix(value, "https://") || has_prefix(value, "http://") ||
               has_prefix(value, "file://");
    if (reader_skip(&name, "BUILD__"))
        return has_prefix(value, "--");
    return has_prefix(name, "LOCAL__") && (has_prefix(value, "/") || has_prefix(value, "~/"));
}

bool credential_is_reference(const char *value, const struct strings *variables)
{
    static const char *const ENDS[] = {"}", "?}", "-}", ":-}", NULL};
    if (*value != '$')
        return false;
    const bool has_braces = value[1] == '{';
    const char *start = value + 1 + has_braces;
    AUTO_FREE char *name = memory_checked(strndup(start, name_length(start)));
    const struct reader end = reader_of(start + strlen(name));
    if (has_braces ? !is_one_of(end, ENDS) : end.length > 0)
        return false;
    return memory_strings_have(variables, name);
}

bool credential_is_jvm_name(struct reader name)
{
    static const char HARMLESS[] = "javax.net.ssl.trustStorePassword";
    return credential_is_name(name) && !memmem(name.data, name.length, HARMLESS, strlen(HARMLESS));
}

bool credential_is_jvm_proxy(struct reader name)
{
    static const char *const AFTER_PROXY[] = {"host", "hosts", "port", "user", "password", NULL};
    for (struct reader previous = {0}, word; (word = next_word(&name)).length > 0;
         previous = word) {
        if (reader_is(previous, "proxy") && is_one_of(word, AFTER_PROXY))
            return true;
    }
    return false;
}

/* An option ends at white space that is neither quoted nor escaped. */
static size_t option_length(const char *option)
{
    const char *c = option;
    for (char quote = '\0'; *c && (quote || !isspace((unsigned char)*c)); c++) {
        if (*c == '\\' && c[1])
            c++;
        else if (*c == quote)
            quote = '\0';
        else if (!quote && (*c == '"' || *c == '\''))
            quote = *c;
    }
    return (size_t)(c - option);
}

static bool is_withheld_option(struct reader option)
{
    struct reader name;
    if (!reader_until(&option, '=', &name))
        return false;
    reader_skip(&name, "-D");
    if (credential_is_jvm_proxy(name))
        return true;
    return credential_is_jvm_name(name) && !credential_is_switch(option);
}

void credential_strip_options(char *options)
{
    char *kept = options;
    for (const char *option = options; *option;) {
        const size_t length = option_length(option);
        const size_t whole = length + strspn(option + length, " \t\n\v\f\r");
        if (!is_withheld_option((struct reader){option, length})) {
            memmove(kept, option, whole);
            kept += whole;
        }
        option += whole;
    }
    *kept = '\0';
}
