#include "launcher/backend/environment.h"

#include "common/text.h"
#include "launcher/backend/env_wildcard.h"
#include "launcher/config/profile.h"
#include "launcher/config/secret_spec.h"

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
    /* which GPUs to use */
    "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES",
    "GPU_DEVICE_ORDINAL", "HSA_OVERRIDE_GFX_VERSION", "DRI_PRIME",
    /* certificate authorities */
    "SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS",
    "GIT_SSL_CAINFO",
    /* where toolchains are */
    "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "GOPATH", "GOROOT", "GOBIN", "JAVA_HOME",
    "MAVEN_HOME", "GRADLE_HOME", "ANDROID_HOME", "DOTNET_ROOT", "NVM_DIR", "VOLTA_HOME", "PNPM_HOME",
    "BUN_INSTALL", "NODE_PATH", "PYENV_ROOT", "PYENV_VERSION", "PYTHONPATH", "VIRTUAL_ENV",
    "CONDA_PREFIX", "GEM_HOME", "GEM_PATH", "RBENV_ROOT", "ASDF_DIR", "ASDF_DATA_DIR", "SDKMAN_DIR",
    "LD_LIBRARY_PATH", "MANPATH", "CC", "CXX", "GRADLE_USER_HOME", "UV_TOOL_DIR",
    "PLAYWRIGHT_BROWSERS_PATH", "UV_PYTHON_INSTALL_DIR",
    /* where the toolchains' settings are */
    "PNPM_CONFIG_HOME", "BUNDLE_USER_HOME", "BUNDLE_CONFIG", "HELM_CONFIG_HOME", "HELM_REPOSITORY_CONFIG",
};

/* Those of them that also apply in an image. Caches and state are mounted under the folders. */
static const char *const SAFE_IN_IMAGE[] = {
    "TERM", "COLORTERM", "CI",
    "HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME",
};

/*
 * Without these variables, the names of private packages would go to public registries, and
 * protections such as ignore-scripts would be off. env_wildcard.c removes the credentials.
 */
static const char *const PACKAGE_SETTINGS[] = {
    "npm_config_*", "NPM_CONFIG_*", "pnpm_config_*", "PNPM_CONFIG_*", "YARN_*", "BUN_CONFIG_*",
    "COREPACK_*", "PIP_*", "PIPENV_PYPI_MIRROR", "UV_*", "BUNDLE_*", "CARGO_REGISTRIES_*",
    "CARGO_REGISTRY_*", "CARGO_NET_*", "GOPROXY", "GOSUMDB", "GOFLAGS", "GOVCS", "GOTOOLCHAIN",
    "GOPRIVATE", "GONOPROXY", "GONOSUMDB",
    /* These are build settings, but some name a folder to write, which must be left out too. */
    "CARGO_BUILD_*", "CARGO_TARGET_*", "CARGO_PROFILE_*", "CCACHE_*",
};

/* Without these variables, a build would silently differ from the one outside. */
static const char *const BUILD_SETTINGS[] = {
    /* C and its neighbours */
    "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "LDLIBS", "LIBS", "ASFLAGS", "FFLAGS", "FCFLAGS",
    "CPP", "FC", "AR", "AS", "LD", "NM", "RANLIB", "STRIP", "OBJCOPY", "CROSS_COMPILE", "CC_FOR_BUILD",
    "CXX_FOR_BUILD", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "LD_RUN_PATH",
    "ACLOCAL_PATH", "CONFIG_SITE", "PKG_CONFIG", "PKG_CONFIG_*", "CMAKE_*", "MAKEFLAGS", "VCPKG_ROOT",
    "CONDA_BUILD_SYSROOT", "CUDA_HOME", "CUDA_PATH", "LIBCLANG_PATH", "OPENSSL_DIR", "ASAN_OPTIONS",
    "UBSAN_OPTIONS", "LSAN_OPTIONS", "TSAN_OPTIONS", "SOURCE_DATE_EPOCH", "NIX_*", "IN_NIX_SHELL",
    /* Rust and Go */
    "RUSTFLAGS", "RUSTDOCFLAGS", "RUSTC", "RUSTC_WRAPPER", "RUST_BACKTRACE", "CARGO_INCREMENTAL",
    "CGO_*", "GOOS", "GOARCH", "GOAMD64", "GOARM", "GOEXPERIMENT", "GODEBUG", "GOWORK", "GO111MODULE",
    /* the JVM */
    "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS", "JAVA_OPTS", "MAVEN_OPTS", "MAVEN_ARGS",
    "GRADLE_OPTS", "SBT_OPTS", "CLASSPATH", "ANDROID_SDK_ROOT", "ANDROID_NDK_HOME",
    /* interpreters, and their version managers */
    "NODE_OPTIONS", "NODE_ENV", "PYTHONHASHSEED", "PYTHONWARNINGS", "PYTHONUTF8", "RUBYOPT", "RUBYLIB",
    "PERL5LIB", "RBENV_VERSION", "FNM_*", "DOTNET_CLI_TELEMETRY_OPTOUT",
};
/* clang-format on */

static size_t name_length(const char *variable)
{
    return strcspn(variable, "=");
}

static void put_variable(struct strings *environment, const char *variable)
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
    put_variable(environment, variable);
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

static bool is_listed(const char *const *patterns, size_t count, const char *variable)
{
    for (size_t i = 0; i < count; i++) {
        if (*patterns[i] == *variable && environment_matches(patterns[i], variable))
            return true;
    }
    return false;
}

static bool is_build_setting(const char *variable)
{
    return is_listed(BUILD_SETTINGS, COUNT_OF(BUILD_SETTINGS), variable);
}

static bool is_tool_setting(const char *variable)
{
    return is_listed(PACKAGE_SETTINGS, COUNT_OF(PACKAGE_SETTINGS), variable) ||
           is_build_setting(variable);
}

static enum env_wildcard_kind kind_of_setting(const char *variable)
{
    return is_build_setting(variable) ? ENV_WILDCARD_BUILD : ENV_WILDCARD_PACKAGES;
}

static void pass_matching(struct strings *environment, char *const *caller_env, const char *pattern)
{
    for (; *caller_env; caller_env++) {
        if (**caller_env == *pattern && environment_matches(pattern, *caller_env) &&
            strchr(*caller_env, '='))
            put_variable(environment, *caller_env);
    }
}

static void pass_tool_settings(struct strings *environment, char *const *caller_env,
                               bool has_host_files)
{
    for (; *caller_env; caller_env++) {
        const char *equals = strchr(*caller_env, '=');
        if (!equals || !is_tool_setting(*caller_env))
            continue;
        const enum env_wildcard_kind kind = kind_of_setting(*caller_env);
        if (!has_host_files && (equals[1] == '/' || kind == ENV_WILDCARD_BUILD))
            continue;
        AUTO_FREE char *variable = env_wildcard_filter(*caller_env, kind, NULL);
        if (variable)
            put_variable(environment, variable);
    }
}

/* A pattern that the user wrote is never filtered, even if a built-in profile has the same one. */
static bool is_built_in_wildcard(const struct settings *settings, const char *pattern)
{
    bool found = false;
    SETTINGS_EACH(line, settings, KEY_ENV) {
        if (strcmp(line->value, pattern) != 0)
            continue;
        if (!profile_is_built_in(line))
            return false;
        found = true;
    }
    return found && text_ends_with(pattern, "*");
}

static const struct setting *find_secret(const struct settings *settings, const char *variable)
{
    SETTINGS_EACH(line, settings, KEY_SECRET) {
        if (strncmp(line->value, variable, name_length(variable)) == 0 &&
            line->value[name_length(variable)] == '@' && !secret_spec_lacks_host(line))
            return line;
    }
    return NULL;
}

/*
 * A secret's variable is not filtered here. The variable gets its placeholder later or, if its API
 * has no TLS, keeps its value with a warning.
 */
static void pass_built_in_wildcard(struct strings *environment, char *const *caller_env,
                                   const char *pattern, const struct settings *settings)
{
    for (; *caller_env; caller_env++) {
        if (!environment_matches(pattern, *caller_env) || !strchr(*caller_env, '='))
            continue;
        if (find_secret(settings, *caller_env)) {
            put_variable(environment, *caller_env);
            continue;
        }
        AUTO_FREE char *variable = env_wildcard_filter(*caller_env, ENV_WILDCARD_AGENT, NULL);
        if (variable)
            put_variable(environment, variable);
    }
}

struct strings environment_build(char *const *caller_env, const struct environment_spec *spec)
{
    const struct settings *settings = spec->settings;
    struct strings environment = {0};
    const struct strings *requested = &settings->env;
    const bool has_host_files = spec->has_host_files;
    pass_tool_settings(&environment, caller_env, has_host_files);
    for (size_t i = 0; i < COUNT_OF(SAFE); i++) {
        if (has_host_files || is_listed(SAFE_IN_IMAGE, COUNT_OF(SAFE_IN_IMAGE), SAFE[i]))
            pass_matching(&environment, caller_env, SAFE[i]);
    }
    for (size_t i = 0; i < requested->count; i++) {
        if (is_built_in_wildcard(settings, requested->items[i]))
            pass_built_in_wildcard(&environment, caller_env, requested->items[i], settings);
    }
    for (size_t i = 0; i < requested->count; i++) {
        if (!strchr(requested->items[i], '=') &&
            !is_built_in_wildcard(settings, requested->items[i]))
            pass_matching(&environment, caller_env, requested->items[i]);
    }

    /* The sandbox cannot reach the caller's proxy, so only --env NAME=VALUE overrides ours. */
    AUTO_FREE char *proxy = memory_format("http://127.0.0.1:%u", spec->http_port);
    set_in_both_cases(&environment, "HTTP_PROXY", proxy);
    set_in_both_cases(&environment, "HTTPS_PROXY", proxy);
    set_in_both_cases(&environment, "ALL_PROXY", proxy);
    set_in_both_cases(&environment, "NO_PROXY", "localhost,127.0.0.1,::1");
    environment_set(&environment, "SBX_NET_RUN", spec->run);
    environment_set(&environment, "PWD", spec->folder);
    for (size_t i = 0; i < spec->extra_variables->count; i++)
        put_variable(&environment, spec->extra_variables->items[i]);
    for (size_t i = 0; i < requested->count; i++) {
        if (strchr(requested->items[i], '='))
            put_variable(&environment, requested->items[i]);
    }
    SETTINGS_EACH(line, settings, KEY_SECRET) {
        if (!secret_spec_gives_placeholder(settings, line))
            continue;
        AUTO_FREE char *name = secret_spec_name(line->value);
        AUTO_FREE char *placeholder = secret_spec_placeholder(name);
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

static bool is_safe(const char *variable)
{
    return is_listed(SAFE, COUNT_OF(SAFE), variable);
}

void environment_explain_wildcard(const struct settings *settings, const char *variable,
                                  struct error *why)
{
    const struct setting *wildcard = NULL;
    SETTINGS_EACH(line, settings, KEY_ENV) {
        if (!environment_matches(line->value, variable))
            continue;
        if (!is_built_in_wildcard(settings, line->value))
            return;
        wildcard = line;
    }
    if (is_safe(variable) || (!wildcard && !is_tool_setting(variable)))
        return;
    const char *change = NULL;
    free(env_wildcard_filter(variable, wildcard ? ENV_WILDCARD_AGENT : kind_of_setting(variable),
                             &change));
    if (!change)
        return;
    if (!wildcard)
        error_format(why, "it is a %s setting, but %s",
                     is_build_setting(variable) ? "build" : "package manager's", change);
    else if (find_secret(settings, variable))
        error_format(why, "env = %s (%s), and it is a secret once it has a value", wildcard->value,
                     wildcard->source);
    else
        error_format(why, "env = %s (%s) matches it, but %s", wildcard->value, wildcard->source,
                     change);
}

char *environment_sample_variable(const struct settings *settings, const char *name)
{
    bool value_matters = is_tool_setting(name);
    SETTINGS_EACH(line, settings, KEY_ENV) {
        if (environment_matches(line->value, name) && is_built_in_wildcard(settings, line->value))
            value_matters = true;
    }
    const char *value = value_matters ? getenv(name) : NULL;
    return memory_format("%s=%s", name, value ? value : "caller's");
}
