#include "proxy/wire/oauth.h"
#include "tests/unit/support.h"

#define FORM "grant_type=refresh_token&refresh_token=1%2F%2Fa"
#define JSON "{\"grant_type\": \"refresh_token\", \"refresh_token\": \"1//a\""

Test(oauth, a_refresh_has_one_token_however_it_is_read)
{
    static const char *const GOOD[] = {FORM,
                                       FORM "&client_id=x",
                                       JSON "}",
                                       JSON ", \"scope\": \"a b\", \"expires_in\": 1}",
                                       FORM "&claude_code_version=2",
                                       JSON ", \"refresh_reason\": \"proactive_expiry\"}"};
    static const char *const BAD[] = {
        "",
        "grant_type=authorization_code&refresh_token=a",
        FORM "&refresh_token=b",
        FORM "&refresh%5Ftoken=b",
        FORM "&code=b",
        FORM "&refresh.token=b",
        FORM "&refreshtoken=b",
        FORM "&granttype=password",
        FORM "&client_assertion=b",
        FORM "&scope=a;refresh_token=b",
        FORM "%00b",
        JSON,
        JSON ", \"refresh\\u005ftoken\": \"b\"}",
        JSON ", \"Refresh_Token\": \"b\"}",
        JSON ", \"scope\": \"&refresh_token=b&\"}",
        JSON "}{}",
    };
    for (size_t i = 0; i < COUNT_OF(GOOD); i++) {
        AUTO_FREE char *token = oauth_read_refresh(reader_of(GOOD[i]));
        cr_expect_str_eq(token ? token : "", "1//a", "%s", GOOD[i]);
    }
    for (size_t i = 0; i < COUNT_OF(BAD); i++) {
        AUTO_FREE char *token = oauth_read_refresh(reader_of(BAD[i]));
        cr_expect_null(token, "%s", BAD[i]);
    }
}
