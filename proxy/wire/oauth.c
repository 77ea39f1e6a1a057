#include "proxy/wire/oauth.h"

#include "proxy/wire/form.h"

#include <jansson.h>

enum { NAME_SIZE = 64 };

/*
 * Clients add parameters of their own, so any name passes that no server could take for another
 * grant or token. Servers fold case and punctuation in different ways, so a name must need neither.
 */
static bool is_harmless_parameter(const char *name)
{
    static const char *const WORDS[] = {"assertion", "grant", "password", "token"};
    if (strcmp(name, "grant_type") == 0 || strcmp(name, "refresh_token") == 0)
        return true;
    if (name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")] != '\0')
        return false;
    for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
        if (strstr(name, WORDS[i]))
            return false;
    }
    return strcmp(name, "code") != 0;
}

/* Names are not decoded, so an encoded one is not harmless. */
static json_t *parse_form(struct reader body)
{
    json_auto_t *parameters = json_object();
    while (body.length > 0) {
        struct reader parameter = reader_item(&body, '&');
        const struct reader written = reader_item(&parameter, '=');
        char name[NAME_SIZE];
        if (!reader_to_string(written, name, sizeof name))
            return NULL;
        if (json_object_get(parameters, name))
            return NULL;
        AUTO_BUFFER struct buffer value = {0};
        form_append_decoded(&value, parameter);
        if (json_object_set_new(parameters, name,
                                json_stringn(buffer_bytes(&value).data, value.length)) < 0)
            return NULL;
    }
    return json_incref(parameters);
}

/* The media type is not trusted, so a body must not also be readable in another format. */
static json_t *parse_parameters(struct reader body)
{
    if (body.length > OAUTH_MAX_BODY || reader_contains(body, ';'))
        return NULL;
    if (!reader_starts_with(body, "{"))
        return reader_contains(body, '{') || reader_contains(body, '\n') ? NULL : parse_form(body);
    if (reader_contains(body, '&'))
        return NULL;
    return json_loadb(body.data, body.length, JSON_REJECT_DUPLICATES, NULL);
}

/* Returns NULL for a member that is no string, or has a NUL. */
static const char *text_of(const json_t *object, const char *name)
{
    const json_t *member = json_object_get(object, name);
    const char *text = json_string_value(member);
    return text && strlen(text) == json_string_length(member) ? text : NULL;
}

char *oauth_read_refresh(struct reader body)
{
    json_auto_t *parameters = parse_parameters(body);
    const char *name;
    json_t *value;
    json_object_foreach(parameters, name, value) {
        if (!is_harmless_parameter(name) || json_is_object(value) || json_is_array(value))
            return NULL;
    }
    const char *grant = text_of(parameters, "grant_type");
    const char *token = text_of(parameters, "refresh_token");
    if (!grant || strcmp(grant, "refresh_token") != 0 || !token)
        return NULL;
    return memory_string(token);
}

bool oauth_read_tokens(struct reader body, struct strings *out)
{
    static const char *const NAMES[] = {"access_token", "refresh_token"};
    json_auto_t *response = json_loadb(body.data, body.length, JSON_DECODE_INT_AS_REAL, NULL);
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        const char *token = text_of(response, NAMES[i]);
        if (token)
            memory_strings_add(out, token);
    }
    return json_is_object(response);
}
