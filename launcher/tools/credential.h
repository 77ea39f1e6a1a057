/* Recognises credentials among variables and among the settings in other tools' files. */
#pragma once

#include "common/memory.h"
#include "common/reader.h"

/*
 * Tells whether a name looks like a credential's, as API_KEY, _authToken and npmAuthIdent do, and
 * MAX_OUTPUT_TOKENS, SKIP_AUTH and keyFile do not. A leading @scope or URL is not looked at.
 */
bool credential_is_name(struct reader name);

/* Tells whether a name is a proxy's. The host's proxy is unreachable, and may have a password. */
bool credential_is_proxy(struct reader name);

/* Returns the last word of a name, where words are split by punctuation and by camelCase. */
struct reader credential_last_word(struct reader name);

/* Tells whether a value is true or false, and so harmless under any name. */
bool credential_is_switch(struct reader value);

/* Cuts USER:PASSWORD@ and parameters such as ?token= out of every URL in the text. */
void credential_strip_urls(char *text);

/*
 * Returns a copy of a setting's value, with a leading variable expanded and its URLs stripped. The
 * variable is unset in the sandbox, where the tool would otherwise fall back to its default.
 */
char *credential_clean_value(const char *value);

/* Tells whether a BUNDLE_ setting is known to be harmless. Bundler names a login after its host. */
bool credential_is_bundler_setting(struct reader name, struct reader value);

/* Tells whether a value is only $NAME or ${NAME}, with no fallback text, for one of `variables`. */
bool credential_is_reference(const char *value, const struct strings *variables);

/* Like credential_is_name(), for a Java property. A trust store's password guards no secret. */
bool credential_is_jvm_name(struct reader name);

/* Tells whether a Java property sets a proxy, as https.proxyHost and socksProxyPort do. */
bool credential_is_jvm_proxy(struct reader name);

/* Cuts each NAME=VALUE that holds a credential or sets Java's proxy out of a list of options. */
void credential_strip_options(char *options);
