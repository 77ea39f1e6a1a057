#include "proxy/inspect/foreign_key.h"

#include "common/base64.h"
#include "common/memory.h"
#include "common/text.h"
#include "proxy/inspect/logins.h"
#include "proxy/wire/form.h"

#include <ctype.h>
#include <nettle/memops.h>

/* Tokens are longer than these. */
enum { MAX_SCHEME = 16, MAX_USER_NAME = 19 };

enum { NAME_SIZE = 128 };

/* The ends of the names of fields and parameters, in the form that simplify_name gives. */
static const char *const CREDENTIAL_NAMES[] = {
    "assertion",   "auth",        "authentication", "authorization", "bearer", "credential",
    "credentials", "httpheaders", "jsessionid",     "jwt",           "key",    "passwd",
    "password",    "secret",      "signature",      "sudo",          "token",  NULL};

static const char *const HARMLESS_NAMES[] = {
    "continuationtoken", "copilotsessiontoken", "idempotencykey", "nexttoken",
    "pagetoken",         "secwebsocketkey",     "synctoken",      NULL};

/* A browser cannot set fields on a WebSocket, so APIs take a key as the name of a subprotocol. */
static const char *const PROTOCOL_WORDS[] = {"auth", "bearer", "key", "token", NULL};

/* Load balancers and bot filters set these, and agents send them back. They name no account. */
static const char *const HARMLESS_COOKIES[] = {
    "__cf_bm",      "__cflb",     "__cfruid",  "__cfseq", "__cfwaitingroom", "__oailb", "_cfuvid",
    "cf_clearance", "cf_ob_info", "cf_use_ob", NULL};

/* The passwords that go with a token in the place of the user's name. */
static const char *const FILLER_PASSWORDS[] = {"", "x", "x-oauth-basic", "api_token", NULL};

static bool is_listed(const char *const *list, struct reader text)
{
    for (; *list; list++) {
        if (reader_is(text, *list))
            return true;
    }
    return false;
}

static bool has_listed_end(const char *const *list, const char *name)
{
    for (; *list; list++) {
        if (text_ends_with(name, *list))
            return true;
    }
    return false;
}

/* Keeps only letters, in lower case, as servers differ on the rest. Fails if they do not fit. */
static bool simplify_name(struct reader name, char out[NAME_SIZE])
{
    size_t length = 0;
    for (uint8_t c; reader_u8(&name, &c);) {
        if (length == NAME_SIZE - 1)
            return false;
        if (isalpha(c))
            out[length++] = (char)tolower(c);
    }
    out[length] = '\0';
    return true;
}

static bool is_credential_name(struct reader name)
{
    char simple[NAME_SIZE];
    if (!simplify_name(name, simple))
        return true;
    return has_listed_end(CREDENTIAL_NAMES, simple) && !has_listed_end(HARMLESS_NAMES, simple);
}

static bool is_secret(const struct foreign_key_check *check, struct reader text, bool is_user_name)
{
    const struct destination any_port = {check->destination->host, 0};
    for (size_t i = 0; i < check->secrets->count; i++) {
        const struct secret *secret = &check->secrets->items[i];
        if (secret->is_user_name != is_user_name || strlen(secret->value) != text.length)
            continue;
        if (memeql_sec(secret->value, text.data, text.length) && secrets_is_for(secret, &any_port))
            return true;
    }
    return false;
}

static bool is_own_key(const struct foreign_key_check *check, struct reader text)
{
    if (text.length == 0 || is_secret(check, text, false))
        return true;
    return check->secrets->logins && logins_have(check->secrets->logins, text);
}

/* Some servers try the user's name as a token. */
static bool is_plain_user_name(struct reader user)
{
    const struct reader local_part = reader_item(&user, '@');
    return local_part.length <= MAX_USER_NAME || reader_contains(user, '.');
}

static bool is_own_basic(const struct foreign_key_check *check, struct reader encoded)
{
    AUTO_BUFFER struct buffer pair = {0};
    AUTO_BUFFER struct buffer canonical = {0};
    if (!base64_append_decoded(&pair, encoded))
        return false;
    base64_append_encoded(&canonical, buffer_bytes(&pair));
    if (!reader_equals(buffer_bytes(&canonical), encoded))
        return false;
    struct reader password = buffer_bytes(&pair);
    const struct reader user = reader_item(&password, ':');
    const bool is_own_user =
        user.length == 0 || is_secret(check, user, true) || is_secret(check, user, false);
    if (is_listed(FILLER_PASSWORDS, password))
        return is_own_user;
    /* The command knows a login's tokens, so a stranger could have made one his password. */
    return is_secret(check, password, false) && (is_own_user || is_plain_user_name(user));
}

static bool is_scheme(struct reader word)
{
    for (size_t i = 0; i < word.length; i++) {
        if (!isalpha((unsigned char)word.data[i]) && word.data[i] != '-')
            return false;
    }
    return word.length <= MAX_SCHEME;
}

/* A credential is a key, with or without a scheme before it. */
static bool is_own_credential(const struct foreign_key_check *check, struct reader value)
{
    if (is_own_key(check, value) || reader_is(value, "Bearer"))
        return true;
    const struct reader scheme = reader_item(&value, ' ');
    if (!is_scheme(scheme) || value.length == 0)
        return false;
    if (is_own_key(check, value))
        return true;
    return reader_is(scheme, "Basic") && is_own_basic(check, value);
}

static bool has_foreign_cookie(const struct foreign_key_check *check, struct reader cookies)
{
    while (cookies.length > 0) {
        struct reader value = reader_trimmed(reader_item(&cookies, ';'));
        if (is_own_key(check, value))
            continue;
        /* Some servers also split cookies at commas or white space. */
        if (reader_contains(value, ',') || reader_contains(value, ' ') ||
            reader_contains(value, '\t'))
            return true;
        struct reader name;
        if (!reader_until(&value, '=', &name))
            return true;
        if (!is_listed(HARMLESS_COOKIES, name) && !is_own_key(check, value))
            return true;
    }
    return false;
}

static bool has_key_as_protocol(struct reader protocols)
{
    char simple[NAME_SIZE];
    if (!simplify_name(protocols, simple))
        return true;
    for (const char *const *word = PROTOCOL_WORDS; *word; word++) {
        if (strstr(simple, *word))
            return true;
    }
    return false;
}

bool foreign_key_applies(const struct secrets *secrets, const struct host *host)
{
    return secrets->refuses_foreign_keys && secrets_cover(secrets, &(struct destination){*host, 0});
}

bool foreign_key_in_field(struct foreign_key_check *check, struct reader name, struct reader value)
{
    AUTO_BUFFER struct buffer swapped = {0};
    if (check->is_swapped) {
        if (secrets_swap(check->secrets, check->destination, name, value, &check->swaps, &swapped))
            value = buffer_bytes(&swapped);
    }
    value = reader_trimmed(value);
    char simple[NAME_SIZE];
    if (!simplify_name(name, simple))
        return true;
    if (text_ends_with(simple, "cookie"))
        return has_foreign_cookie(check, value);
    if (strcmp(simple, "secwebsocketprotocol") == 0)
        return has_key_as_protocol(value);
    if (!is_credential_name(name) && !reader_starts_with(value, "Bearer "))
        return false;
    return !is_own_credential(check, value);
}

bool foreign_key_in_trailer(struct reader name, struct reader value)
{
    static const struct secrets NO_SECRETS;
    static const struct destination NOWHERE;
    struct foreign_key_check check = {&NO_SECRETS, &NOWHERE, false, 0};
    return foreign_key_in_field(&check, name, value);
}

static bool is_foreign_parameter(const struct foreign_key_check *check, struct reader parameter)
{
    AUTO_BUFFER struct buffer name = {0};
    AUTO_BUFFER struct buffer value = {0};
    form_append_decoded(&name, reader_item(&parameter, '='));
    if (!is_credential_name(buffer_bytes(&name)))
        return false;
    form_append_decoded(&value, parameter);
    /* The exit summary tells the user of a placeholder here. */
    return !secrets_is_placeholder(check->secrets, buffer_bytes(&value)) &&
           !is_own_key(check, buffer_bytes(&value));
}

/* Some servers also take parameters after a ';', in the query or in the path. */
bool foreign_key_in_target(const struct foreign_key_check *check, struct reader target)
{
    struct reader path = reader_item(&target, '?');
    for (reader_item(&path, ';'); path.length > 0;) {
        if (is_foreign_parameter(check, reader_item(&path, ';')))
            return true;
    }
    while (target.length > 0) {
        struct reader parameters = reader_item(&target, '&');
        if (reader_contains(parameters, ';') && is_foreign_parameter(check, parameters))
            return true;
        while (parameters.length > 0) {
            if (is_foreign_parameter(check, reader_item(&parameters, ';')))
                return true;
        }
    }
    return false;
}
