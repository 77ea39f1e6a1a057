#include "launcher/backend/env_wildcard.h"

#include "common/memory.h"
#include "common/text.h"
#include "launcher/tools/credential.h"
#include "launcher/tools/filter.h"

/*
 * A host folder that a variable names is read-only in the sandbox. Without the variable, the tool
 * uses its default folder, which is a private, writable cache.
 */
static bool names_folder(struct reader name)
{
    static const char *const WORDS[] = {"dir", "path", "home",  "cache",       "folder",
                                        "tmp", "log",  "store", "environment", "gemfile"};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
        if (reader_is(credential_last_word(name), WORDS[i]))
            return true;
    }
    return false;
}

static const char *why_withheld(struct reader name, const char *value, enum env_wildcard_kind kind)
{
    if (credential_is_switch(reader_of(value)) || strcmp(value, "0") == 0 ||
        strcmp(value, "1") == 0)
        return NULL;
    /* AIDER_SET_ENV sets further variables, which are mostly API keys. */
    if (credential_is_name(name) || reader_is(name, "AIDER_SET_ENV"))
        return "its name looks like a credential's";
    if (text_starts_with(value, "sk-"))
        return "its value looks like an API key";
    if (reader_is(name, "NIX_CONFIG") && strstr(value, "access-tokens"))
        return "its value holds access tokens";
    if (credential_is_proxy(name))
        return "it names a proxy, which is out of reach in the sandbox";
    if (kind == ENV_WILDCARD_PACKAGES && names_folder(name))
        return "it names a place of the host's, which the sandbox may be unable to write";
    if (text_starts_with(name.data, "BUNDLE_") &&
        !credential_is_bundler_setting(name, reader_of(value)))
        return "it may be Bundler's login for a host";
    return NULL;
}

/* pnpm's auth JSON also maps scopes to registries, so the variable passes with empty tokens. */
static char *without_pnpm_tokens(struct reader name, const char *value)
{
    AUTO_BUFFER struct buffer filtered = {0};
    if (!reader_is(name, "pnpm_config__auth") || *value != '{')
        return NULL;
    if (!filter_yaml(reader_of(value), &(struct strings){0}, &filtered))
        return NULL;
    const struct reader json = buffer_bytes(&filtered);
    return memory_format("%.*s=%.*s", (int)name.length, name.data, (int)json.length - 1, json.data);
}

/*
 * The JVM's options and make's can set any property or variable. A compiler's flags are not among
 * these lists, as a macro such as -DMAX_KEYS=8 must not be lost.
 */
static bool is_option_list(struct reader name)
{
    const struct reader word = credential_last_word(name);
    return reader_is(word, "options") || reader_is(word, "opts") || reader_is(word, "makeflags") ||
           reader_is(name, "MAVEN_ARGS");
}

char *env_wildcard_filter(const char *variable, enum env_wildcard_kind kind, const char **change)
{
    const struct reader name = {variable, strcspn(variable, "=")};
    const char *value = variable + name.length + 1;
    char *filtered = without_pnpm_tokens(name, value);
    const char *reason = filtered ? NULL : why_withheld(name, value, kind);
    if (!filtered && !reason) {
        filtered = memory_string(variable);
        if (kind == ENV_WILDCARD_BUILD && is_option_list(name))
            credential_strip_options(filtered + name.length + 1);
        credential_strip_urls(filtered);
    }
    if (filtered && strcmp(filtered, variable) != 0)
        reason = kind == ENV_WILDCARD_BUILD ? "the credentials and proxies in its value are removed"
                                            : "the credentials in its value are removed";
    if (change)
        *change = reason;
    return filtered;
}
