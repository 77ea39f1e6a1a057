#include "launcher/backend/environment.h"
#include "tests/unit/support.h"

static const char *const CALLER_ENV[] = {"PATH=/bin",
                                         "HOME=/home/me",
                                         "LANG=C",
                                         "CI=",
                                         "TERM",
                                         "PATH_TOKEN=secret",
                                         "TOKEN=a=b",
                                         "APP_ONE=1",
                                         "APP_TWO=2",
                                         "APPLE=3",
                                         "SSH_AUTH_SOCK=/agent",
                                         "LD_PRELOAD=/x.so",
                                         "https_proxy=http://proxy.test",
                                         "NO_PROXY=*",
                                         "SBX_NET_RUN=outer"};

static bool apply_option(struct settings *settings, const char *name, const char *value)
{
    enum key_id id;
    cr_assert(keys_find(name, &id));
    const struct option_spec *key = &KEYS[id];
    return key->parse(value, (char *)settings + key->offset, NULL);
}

static struct settings settings_defaults(void)
{
    return (struct settings){.ports.http = 9050};
}

static void expect_variable(const struct settings *settings, const char *name, const char *value)
{
    AUTO_STRINGS struct strings caller_env = {0};
    for (EACH(variable, CALLER_ENV))
        memory_strings_add(&caller_env, *variable);
    AUTO_STRINGS struct strings built = environment_build(
        caller_env.items, &(struct environment_spec){settings, &(struct strings){0}, "run-1", "/w",
                                                     settings->ports.http, true});
    const char *found = NULL;
    for (char **variable = built.items; *variable; variable++) {
        struct reader rest = reader_of(*variable);
        if (same_text(reader_item(&rest, '='), name))
            found = found ? "twice" : rest.data;
    }
    expect_text(found ? found : "unset", value, name);
}

TEST(environment, only_the_safe_list_and_our_own_variables_pass)
{
    static const char *const CASES[][2] = {
        {"PATH", "/bin"},
        {"HOME", "/home/me"},
        {"LANG", "C"},
        {"CI", ""},
        {"TERM", "unset"},
        {"PATH_TOKEN", "unset"},
        {"TOKEN", "unset"},
        {"SSH_AUTH_SOCK", "unset"},
        {"LD_PRELOAD", "unset"},
        {"SBX_NET_RUN", "run-1"},
        {"PWD", "/w"},
        {"NO_PROXY", "localhost,127.0.0.1,::1"},
        {"no_proxy", "localhost,127.0.0.1,::1"},
    };
    const struct settings settings = settings_defaults();
    for (EACH(row, CASES))
        expect_variable(&settings, (*row)[0], (*row)[1]);
}

TEST(environment, every_proxy_variable_follows_the_http_port)
{
    static const char *const NAMES[] = {"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY",
                                        "http_proxy", "https_proxy", "all_proxy"};
    const struct settings defaults = settings_defaults();
    struct settings moved = defaults;
    cr_assert(apply_option(&moved, "http-port", "3128"));
    for (EACH(name, NAMES)) {
        expect_variable(&defaults, *name, "http://127.0.0.1:9050");
        expect_variable(&moved, *name, "http://127.0.0.1:3128");
    }
}

TEST(environment, the_env_option_passes_or_sets)
{
    static const struct {
        const char *option, *name, *value;
    } CASES[] = {
        {"TOKEN", "TOKEN", "a=b"},
        {"TOK", "TOKEN", "unset"},
        {"ABSENT", "ABSENT", "unset"},
        {"APP_*", "APP_ONE", "1"},
        {"APP_*", "APP_TWO", "2"},
        {"APP_*", "APPLE", "unset"},
        {"PATH", "PATH", "/bin"},
        {"PATH=/opt", "PATH", "/opt"},
        {"PAT=x", "PATH", "/bin"},
        {"NEW=a=*", "NEW", "a=*"},
        {"HOME=", "HOME", ""},
        {"https_proxy", "https_proxy", "http://127.0.0.1:9050"},
        {"https_proxy=", "https_proxy", ""},
    };
    for (EACH(row, CASES)) {
        AUTO_SETTINGS struct settings settings = settings_defaults();
        cr_assert(apply_option(&settings, "env", row->option), "%s", row->option);
        expect_variable(&settings, row->name, row->value);
    }
}

TEST(environment, the_env_option_refuses_unclear_patterns)
{
    static const char *const BAD[] = {"", "*", "=x", "*_TOKEN", "A*B", "A*=x", "A B"};
    AUTO_SETTINGS struct settings settings = settings_defaults();
    for (EACH(text, BAD))
        cr_expect(!apply_option(&settings, "env", *text), "'%s'", *text);
    cr_expect(apply_option(&settings, "env", "A*") && settings.env.count == 1);
}

TEST(environment, says_why_a_built_in_wildcard_withholds_or_changes_a_variable)
{
    static const char *const CASES[][2] = {
        {"APP_KEY=x",
         "env = APP_* (profile app) matches it, but its name looks like a credential's"},
        {"APP_WORK=sk-x",
         "env = APP_* (profile app) matches it, but its value looks like an API key"},
        {"UV_INDEX=https://me:x@a.test",
         "it is a package manager's setting, but the credentials in its value are removed"},
        {"APP_MAX_TOKENS=9", ""},
        {"APP_OWN_KEY=x", ""},
        {"PNPM_CONFIG_HOME=/x", ""},
        {"OTHER_KEY=x", ""},
    };
    AUTO_SETTINGS struct settings settings = settings_defaults();
    settings_add(&settings, KEY_ENV, "APP_*", LAYER_PROFILE, "profile app", 1);
    settings_add(&settings, KEY_ENV, "APP_OWN_*", LAYER_OPTION, "--env", 1);
    for (EACH(row, CASES)) {
        struct error why = {""};
        environment_explain_wildcard(&settings, (*row)[0], &why);
        expect_text(why.text, (*row)[1], (*row)[0]);
    }
}
