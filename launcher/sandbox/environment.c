#include "launcher/sandbox/environment.h"

#include "common/text.h"
#include "launcher/inspection/binding.h"

#include <ctype.h>

/* clang-format off */
static const char *const SAFE[] = {
    "PATH", "HOME", "USER", "LOGNAME", "SHELL", "CI", "TZ", "EDITOR", "VISUAL", "PAGER",
    "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME",
    /* the terminal */
    "TERM", "COLORTERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TERMINFO", "TERMINFO_DIRS",
    "COLUMNS", "LINES", "NO_COLOR", "FORCE_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "COLORFGBG",
    /* the locale */
    "LANG", "LANGUAGE", "LC_ALL", "LC_COLLATE", "LC_CTYPE", "LC_MESSAGES", "LC_MONETARY",
    "LC_NUMERIC", "LC_TIME", "LOCALE_ARCHIVE",
    /* certificate authorities */
    "SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS",
    "GIT_SSL_CAINFO",
    /* where toolchains are */
    "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "GOPATH", "GOROOT", "GOBIN", "JAVA_HOME",
    "MAVEN_HOME", "GRADLE_HOME", "ANDROID_HOME", "DOTNET_ROOT", "NVM_DIR", "VOLTA_HOME", "PNPM_HOME",
    "BUN_INSTALL", "NODE_PATH", "PYENV_ROOT", "PYENV_VERSION", "PYTHONPATH", "VIRTUAL_ENV",
    "CONDA_PREFIX", "GEM_HOME", "GEM_PATH", "RBENV_ROOT", "ASDF_DIR", "ASDF_DATA_DIR", "SDKMAN_DIR",
    "PKG_CONFIG_PATH", "LD_LIBRARY_PATH", "MANPATH", "CC", "CXX",
    "PLAYWRIGHT_BROWSERS_PATH", "UV_PYTHON_INSTALL_DIR", "GOPRIVATE", "GONOPROXY", "GONOSUMDB",
};

/* Without these, the names of private packages would go to public registries. They lose any password. */
static const char *const REGISTRIES[] = {
    "npm_config_registry", "NPM_CONFIG_REGISTRY", "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL",
    "UV_INDEX_URL", "UV_DEFAULT_INDEX", "GOPROXY", "GOSUMDB",
};
/* clang-format on */

static size_t name_length(const char *variable)
{
    return strcspn(variable, "=");
}

static void put(struct strings *environment, const char *variable)
{
    for (size_t i = 0; i < environment->count; i++) {
        if (strncmp(environment->items[i], variable, name_length(variable) + 1) == 0) {
            free(environment->items[i]);
            environment->items[i] = memory_string(variable);
            return;
        }
    }
    memory_strings_add(environment, variable);
}

void environment_set(struct strings *environment, const char *name, const char *value)
{
    AUTO_FREE char *variable = memory_format("%s=%s", name, value);
    put(environment, variable);
}

static void set_in_both_cases(struct strings *environment, const char *name, const char *value)
{
    AUTO_FREE char *lower = memory_string(name);
    for (char *c = lower; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    environment_set(environment, name, value);
    environment_set(environment, lower, value);
}

bool environment_matches(const char *pattern, const char *variable)
{
    const size_t length = strcspn(pattern, "*=");
    return strncmp(variable, pattern, length) == 0 &&
           (pattern[length] == '*' || name_length(variable) == length);
}

static void pass(struct strings *environment, char *const *callers, const char *pattern)
{
    for (; *callers; callers++) {
        if (**callers == *pattern && environment_matches(pattern, *callers) &&
            strchr(*callers, '='))
            put(environment, *callers);
    }
}

struct strings environment_build(char *const *callers, const struct settings *settings,
                                 const struct strings *ours, const char *run, const char *folder)
{
    struct strings environment = {0};
    const struct strings *added = &settings->env;
    for (size_t i = 0; i < COUNT_OF(REGISTRIES); i++)
        pass(&environment, callers, REGISTRIES[i]);
    for (size_t i = 0; i < environment.count; i++)
        text_drop_userinfo(environment.items[i]);
    const bool has_hosts_files = settings->backend == BACKEND_NATIVE;
    for (size_t i = 0; i < COUNT_OF(SAFE); i++) {
        if (has_hosts_files || strcmp(SAFE[i], "TERM") == 0 || strcmp(SAFE[i], "COLORTERM") == 0 ||
            strcmp(SAFE[i], "CI") == 0)
            pass(&environment, callers, SAFE[i]);
    }
    for (size_t i = 0; i < added->count; i++) {
        if (!strchr(added->items[i], '='))
            pass(&environment, callers, added->items[i]);
    }

    /* The caller's own proxy is out of reach in there, so only an explicit value beats these. */
    AUTO_FREE char *proxy = memory_format("http://127.0.0.1:%u", settings->ports.http);
    set_in_both_cases(&environment, "HTTP_PROXY", proxy);
    set_in_both_cases(&environment, "HTTPS_PROXY", proxy);
    set_in_both_cases(&environment, "ALL_PROXY", proxy);
    set_in_both_cases(&environment, "NO_PROXY", "localhost,127.0.0.1,::1");
    environment_set(&environment, "SBX_NET_RUN", run);
    environment_set(&environment, "PWD", folder);
    for (size_t i = 0; i < ours->count; i++)
        put(&environment, ours->items[i]);
    for (size_t i = 0; i < added->count; i++) {
        if (strchr(added->items[i], '='))
            put(&environment, added->items[i]);
    }
    SETTINGS_EACH(line, settings, "secret") {
        if (!binding_conceals(settings, line))
            continue;
        AUTO_FREE char *name = binding_name(line->value);
        AUTO_FREE char *placeholder = binding_placeholder(name);
        environment_set(&environment, name, placeholder);
    }
    return environment;
}

const char *environment_find(const struct strings *environment, const char *variable)
{
    const size_t length = name_length(variable);
    for (size_t i = 0; i < environment->count; i++) {
        if (name_length(environment->items[i]) == length &&
            strncmp(environment->items[i], variable, length) == 0)
            return environment->items[i];
    }
    return NULL;
}
