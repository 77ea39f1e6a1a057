#include "launcher/tools/filter.h"
#include "launcher/tools/credential.h"
#include "tests/unit/support.h"

/* NULL as the output means that the filter must fail. */
static char given[] = "GIVEN_TOKEN";
static char *given_names[] = {given};
static const struct strings VARIABLES = {.items = given_names, .count = 1};

static const struct {
    filter_function *filter;
    const char *input, *output;
} CASES[] = {
    {filter_npmrc, "\xef\xbb\xbfignore-scripts\r\nfund = false\romit[]=dev\n",
     "ignore-scripts\nfund=false\nomit[]=dev\n"},
    {filter_npmrc, "registry=https://me:hush;x#y@a.test/ ; hush", "registry=https://a.test/\n"},
    {filter_npmrc, "registry=https://me:hush\\;x@a.test/", "registry=https://a.test/\n"},
    {filter_npmrc, "registry=\"https:\\/\\/me:hush\\u0040a.test\"", "registry=https://a.test\n"},
    {filter_npmrc, "message='a;b' \ntag=a\\#b#hush", "message=\"a;b\"\ntag=\"a#b\"\n"},
    {filter_npmrc, "\"\\u005fauth\"=hush\n//a.test/:_password=hush\nkey[]=hush\notp=hush", ""},
    {filter_npmrc, "key=\"-----BEGIN\nhushAb/c\nhushAb==\n-----END KEY-----\"", ""},
    {filter_npmrc, "@auth:registry=https://a.test/:_authToken=hush\nauth-type=web",
     "@auth:registry=https://a.test/\nauth-type=web\n"},
    {filter_npmrc, "[a]\nfund=false\n [b]\n[tokens.secret]\nx=hush", "[a]\nfund=false\n"},
    {filter_npmrc, "@a:_authToken:hush\n@a:registry=", "@a:registry=\n"},
    {filter_npmrc, "//a.test/:_authToken=${GIVEN_TOKEN}\n//b.test/:_authToken=${OTHER_TOKEN}",
     "//a.test/:_authToken=${GIVEN_TOKEN}\n"},
    {filter_npmrc, "_auth=${GIVEN_TOKEN}hush\n_auth=${GIVEN_TOKEN:-hush}\nproxy=${GIVEN_TOKEN}",
     ""},
    {filter_yaml, "npmAuthToken: \"${GIVEN_TOKEN:-}\"\n", "npmAuthToken: \"${GIVEN_TOKEN:-}\"\n"},
    {filter_toml, "token = \"$GIVEN_TOKEN\"\npassword = \"$hush\"",
     "token = \"$GIVEN_TOKEN\"\npassword = \"\"\n"},
    {filter_properties,
     "# hush\\\r\norg.gradle.caching : true\r\nnexus=hush\nrepoPassword=a\\\n  hush",
     "org.gradle.caching=true\n"},
    {filter_properties,
     "org.gradle.jvmargs=-Xmx2g \\\n -Ddb.password=\"a hush\" -Dhttp.proxyHost=a -ea",
     "org.gradle.jvmargs=-Xmx2g -ea\n"},
    {filter_properties,
     "mirror https\\://me:hush@a.test/\nsystemProp.https.proxyHost=a\norg.gradle.project.a=hush",
     "mirror=https://a.test/\n"},
    {filter_bundler, "---\r\nBUNDLE_FROZEN: \"true\"\r\nBUNDLE_NEXUS: \"me:hush\"\r\n",
     "---\nBUNDLE_FROZEN: \"true\"\n"},
    {filter_bundler, "BUNDLE_MIRROR__A__TEST: 'me:hush'\nBUNDLE_BUILD__A__TEST: hush", "---\n"},
    {filter_bundler, "BUNDLE_MIRROR__HTTPS://A__TEST/: \"https://me:hush@b.test\" # hush",
     "---\nBUNDLE_MIRROR__HTTPS://A__TEST/: \"https://b.test\"\n"},
    {filter_yaml, "- password: 'it''s hush' # hush\n  url: https://me:hush@a.test\n",
     "- password: \"\"\n  url: https://a.test\n"},
    {filter_yaml, "password: |\n  hush\n\n  a: hush\nname: a\n", "password: \"\"\nname: a\n"},
    {filter_yaml, "password:\n  hush\n  hush\nname: a\n", "password: \n  \"\"\nname: a\n"},
    {filter_yaml, "api-key:\n- hush\n- hush\nlist:\n- a\n",
     "api-key: \n- \"\"\n- \"\"\nlist: \n- a\n"},
    {filter_yaml, "auth0:\n  npmRegistryServer: https://a.test\n  other: hush\nage: 7\n",
     "auth0: \n  npmRegistryServer: https://a.test\n  other: \"\"\nage: 7\n"},
    {filter_yaml, "//a.test: {npmAuthToken: hush, # hush\n npmAlwaysAuth: true}\n",
     "//a.test: {npmAuthToken: \"\",npmAlwaysAuth: true}\n"},
    {filter_yaml, "{\"_auth\":{\"https://a.test\":{\"@a\":{\"authToken\":\"hush\"}}}}",
     "{\"_auth\": {\"https://a.test\": {\"@a\": {\"authToken\": \"\"}}}}\n"},
    {filter_yaml, "httpsProxy: http://a.test\n", "httpsProxy: \"\"\n"},
    {filter_yaml, "a: &x hush\ntoken: *x\n", NULL},
    {filter_yaml, "? token\n: hush\n", NULL},
    {filter_yaml, "a: \"open\ntoken: hush\n", NULL},
    {filter_toml, "[install.scopes] # hush\r\nauth0 = 'https://me:hush#@a.test'\r\n",
     "[install.scopes]\nauth0 = 'https://a.test'\n"},
    {filter_toml, "\"@a\" = {\n password = \"\"\"hush\n\"x\" \"\"\", url = \"https://a.test\" }",
     "\"@a\" = {password = \"\",url = \"https://a.test\"}\n"},
    {filter_toml, "install.registry.token = \"hush\\\"\"\nage = 7#hush",
     "install.registry.token = \"\"\nage = 7\n"},
    {filter_toml, "a = [1, 2\n", NULL},
    {filter_toml, "token hush\n", NULL},
    {filter_xml,
     "<a><!-- <b>hush --><packageSourceCredentials><s><add value='hush>'/></s>"
     "</packageSourceCredentials><clear/></a>",
     "<a><clear/></a>"},
    {filter_xml,
     "<a><config><add key = 'http_proxy.user' value='hush'/><add key='b'/></config>"
     "<s><add key='auth' value='https://me:hush@a.test'/></s></a>",
     "<a><config><add key='b'/></config><s><add key='auth' value='https://a.test'/></s></a>"},
    {filter_xml, "<a><servers><![CDATA[</servers>hush]]></servers></a>", "<a></a>"},
    {filter_xml, "<!DOCTYPE a [<!ENTITY b 'hush'>]><a/>", NULL},
    {filter_xml, "<a><servers>hush</a>", NULL},
};

TEST(filter, keeps_settings_and_removes_credentials)
{
    for (EACH(row, CASES)) {
        AUTO_BUFFER struct buffer out = {0};
        const bool filtered = row->filter(reader_of(row->input), &VARIABLES, &out);
        cr_expect(filtered == (row->output != NULL), "%s", row->input);
        buffer_add(&out, "", 1);
        if (filtered && row->output)
            expect_text(buffer_bytes(&out).data, row->output, row->input);
    }
}

TEST(filter, ends_on_any_damaged_input_and_adds_no_nul)
{
    static const char MARKS[] = "\"'\\[]{}<>!:=#;,-&*|/@$\n\r\t ";
    for (int round = 0; round < 20000; round++) {
        AUTO_FREE char *text = memory_string(PICK(CASES).input);
        for (int changes = 0; changes < 3; changes++)
            text[random_below(strlen(text))] = MARKS[random_below(strlen(MARKS))];
        AUTO_BUFFER struct buffer out = {0};
        PICK(CASES).filter((struct reader){text, random_below(strlen(text) + 1)}, &VARIABLES, &out);
        cr_assert(!reader_contains(buffer_bytes(&out), '\0'), "%s", text);
    }
}

TEST(filter, tells_credentials_from_settings_by_name)
{
    static const char *const CREDENTIALS[] = {"ANTHROPIC_ADMIN_KEY",
                                              "ANTHROPIC_API_KEY_2",
                                              "ANTHROPIC_API_KEY_MAX",
                                              "OPENAI_APIKEY",
                                              "OPENAI_API_KEYS",
                                              "CLAUDE_CODE_OAUTH_TOKENS",
                                              "OPENAI_WEBHOOK_SECRET",
                                              "npmAuthIdent",
                                              "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE",
                                              "ANTHROPIC_CUSTOM_HEADERS",
                                              "//a.test:8080/:_authToken",
                                              "_password"};
    static const char *const SETTINGS[] = {"CLAUDE_CODE_MAX_OUTPUT_TOKENS",
                                           "CLAUDE_CODE_SKIP_BEDROCK_AUTH",
                                           "CLAUDE_CODE_API_KEY_HELPER_TTL_MS",
                                           "CLAUDE_CODE_OAUTH_SCOPES",
                                           "ANTHROPIC_IDENTITY_TOKEN_FILE",
                                           "AIDER_ATTRIBUTE_AUTHOR",
                                           "UV_KEYRING_PROVIDER",
                                           "@keys:registry",
                                           "https://auth.test/token/",
                                           ""};
    for (EACH(name, CREDENTIALS))
        cr_expect(credential_is_name(reader_of(*name)), "%s", *name);
    for (EACH(name, SETTINGS))
        cr_expect(!credential_is_name(reader_of(*name)), "%s", *name);
}

TEST(filter, strips_urls_of_passwords_and_of_nothing_else)
{
    static const char *const URLS[][2] = {
        {"https://me:a/b c@a.test/x", "https://a.test/x"},
        {"https://me@corp.test:a/b@a.test/", "https://a.test/"},
        {"https://me:a@b@a.test/@scope", "https://a.test/@scope"},
        {"https://a.test:8080/@scope", "https://a.test:8080/@scope"},
        {"https://[::1]:80/@scope", "https://[::1]:80/@scope"},
        {"https://a.test,https://me:x@b.test|off", "https://a.test,https://b.test|off"},
        {"a=https://me:x@a.test b=https://x@b.test", "a=https://a.test b=https://b.test"},
        {"https://a.test/?v=1&api_key=x https://b.test", "https://a.test/?v=1 https://b.test"},
    };
    for (EACH(row, URLS)) {
        AUTO_FREE char *text = memory_string((*row)[0]);
        credential_strip_urls(text);
        expect_text(text, (*row)[1], (*row)[0]);
    }
}
