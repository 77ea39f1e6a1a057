#include "proxy/gate/token_refresh.h"

#include "proxy/inspect/logins.h"
#include "proxy/wire/oauth.h"

static const struct {
    const char *host;
    const char *target;
} TOKEN_URLS[] = {
    {"platform.claude.com", "/v1/oauth/token"},
    {"console.anthropic.com", "/v1/oauth/token"},
    {"auth.openai.com", "/oauth/token"},
    {"oauth2.googleapis.com", "/token"},
};

bool token_refresh_applies(const struct egress *egress, struct reader method, struct reader target)
{
    if (!egress->gate->secrets->logins || !egress->tls_verified || !reader_is(method, "POST"))
        return false;
    for (size_t i = 0; i < COUNT_OF(TOKEN_URLS); i++) {
        if (strcmp(egress->destination.host.text, TOKEN_URLS[i].host) == 0 &&
            reader_equals(target, reader_of(TOKEN_URLS[i].target)))
            return true;
    }
    return false;
}

bool token_refresh_read_request(const struct egress *egress, struct reader body)
{
    struct logins *logins = egress->gate->secrets->logins;
    AUTO_FREE char *token = oauth_read_refresh(body);
    if (!token)
        return false;
    if (!logins_have(logins, reader_of(token)))
        return false;
    /* Some servers never give a new refresh token, so this one must stay among the newest. */
    logins_add(logins, reader_of(token));
    return true;
}

bool token_refresh_read_response(const struct egress *egress, struct reader body)
{
    AUTO_STRINGS struct strings tokens = {0};
    if (!oauth_read_tokens(body, &tokens))
        return false;
    for (size_t i = 0; i < tokens.count; i++)
        logins_add(egress->gate->secrets->logins, reader_of(tokens.items[i]));
    return true;
}
