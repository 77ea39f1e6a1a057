#include "launcher/config/load.h"

#include "common/text.h"
#include "launcher/config/admin.h"
#include "launcher/config/ini.h"
#include "launcher/config/profile.h"
#include "launcher/config/strict.h"
#include "launcher/config/trust.h"
#include "launcher/util/expand.h"
#include "launcher/util/path.h"
#include "launcher/util/path_pattern.h"

static bool add_config(struct config *config, struct error *error)
{
    const struct setting *option = settings_last(&config->settings, KEY_CONFIG);
    AUTO_FREE char *named = option ? expand_start(option->value, config->xdg.home) : NULL;
    AUTO_FREE char *path =
        named ? memory_string(named) : path_join(config->xdg.config, "config.ini");
    if (!option) {
        struct stat status;
        if (lstat(path, &status) < 0 && errno == ENOENT)
            return true;
    }
    AUTO_BUFFER struct buffer text = {0};
    memory_strings_add(&config->settings.files, path);
    if (!ini_read(path, &text, error))
        return false;
    return ini_add_text(&config->settings, buffer_bytes(&text), LAYER_CONFIG, path, error);
}

static bool add_project_file(struct config *config, struct error *error)
{
    const struct setting *pin = settings_last(&config->settings, KEY_TRUST_SHA256);
    AUTO_TRUST struct trust trust;
    const enum trust_use use = config->starts_run ? TRUST_TO_RUN : TRUST_TO_LOOK;
    if (!trust_find(&config->xdg, &config->project, use, &trust, error))
        return false;
    if (!trust_check(&trust, pin ? pin->value : NULL, error))
        return false;
    return ini_add_text(&config->settings, buffer_bytes(&trust.text), LAYER_PROJECT, trust.path,
                        error);
}

/*
 * Returns the folder that a relative path starts from. Settings that apply to every project refer
 * to files in the workspace. Paths in a project's file, and allowlists, which are never in the
 * workspace, start from the settings file's folder.
 */
static char *base_folder(const struct config *config, const struct setting *line)
{
    if (line->layer != LAYER_PROJECT && line->id != KEY_ALLOWLIST)
        return memory_string(config->project.workspace);
    AUTO_FREE char *folder = memory_string(line->source);
    if (!path_go_up(folder))
        return NULL;
    return memory_string(folder);
}

/* Returns NULL if the path uses a variable that is not set. */
static char *expand_path(const struct config *config, const struct setting *line)
{
    AUTO_FREE char *path = expand_start(line->value, config->xdg.home);
    if (!path)
        return NULL;
    if (*path == '/' || line->layer == LAYER_OPTION)
        return memory_string(path);
    AUTO_FREE char *folder = base_folder(config, line);
    return folder ? path_join(folder, path) : memory_string(path);
}

/*
 * Sets line->pattern if the value is a pattern. Fails if a variable is not set. The expansion of ~
 * or of a variable is a literal path, so its wildcard characters are escaped.
 */
static bool find_pattern(const struct config *config, struct setting *line)
{
    line->is_negation = line->written[0] == '!' && line->written[1];
    const char *text = line->written + line->is_negation;
    const char *rest = expand_rest(text);
    if (!line->is_negation && !path_pattern_is_pattern(rest))
        return true;
    AUTO_FREE char *start = expand_start(text, config->xdg.home);
    if (!start)
        return false;
    start[strlen(start) - strlen(rest)] = '\0';
    AUTO_FREE char *escaped = path_pattern_escape(start);
    AUTO_FREE char *whole = memory_format("%s%s", escaped, rest);
    AUTO_FREE char *folder = base_folder(config, line);
    line->pattern = path_pattern_anchor(folder, whole);
    return true;
}

/* Expands the VALUE of an `env` line from a file. Returns NULL if a variable is not set. */
static char *expand_variable(const struct config *config, const struct setting *line)
{
    const char *equals = strchr(line->value, '=');
    if (!equals || line->layer == LAYER_OPTION)
        return memory_string(line->value);
    AUTO_FREE char *value = expand_start(equals + 1, config->xdg.home);
    return value ? memory_format("%.*s=%s", (int)(equals - line->value), line->value, value) : NULL;
}

/* Expands the line's value, and parses the value into its field of `settings`. */
static bool apply_line(const struct config *config, struct settings *settings, struct setting *line,
                       struct error *error)
{
    static const struct error UNSET = {
        "that environment variable is not set; write ${NAME:-OTHER}"};
    const struct option_spec *key = line->key;
    const bool is_workspace = line->id == KEY_WORKSPACE;
    if (((key->traits & TRAIT_PATH) && !is_workspace) || line->id == KEY_ENV) {
        char *value =
            key->traits & TRAIT_PATH ? expand_path(config, line) : expand_variable(config, line);
        line->is_skipped = !value;
        if (!value && line->layer == LAYER_DEFAULT)
            return true;
        if (!value)
            return settings_refuse(line, &UNSET, error);
        line->written = line->value;
        line->value = value;
    }
    if (key->traits & TRAIT_PATTERN) {
        if (!find_pattern(config, line))
            return settings_refuse(line, &UNSET, error);
    }
    const bool is_args = line->id == KEY_ARGS;
    line->is_skipped = settings->skips_profile_args && line->layer == LAYER_PROFILE && is_args;
    if (line->is_skipped)
        return true;
    void *field = is_args ? (void *)&line->words : (char *)settings + key->offset;
    struct error cause;
    if (!key->parse(line->value, field, &cause))
        return settings_refuse(line, &cause, error);
    return true;
}

static bool apply_all(const struct config *config, struct settings *settings, struct error *error)
{
    for (size_t i = 0; i < settings->count; i++) {
        if (!apply_line(config, settings, &settings->lines[i], error))
            return false;
    }
    return true;
}

/* Makes the root of the checkout the workspace. A settings file is also used outside checkouts. */
static bool apply_whole_repo(struct config *config, struct setting *workspace, struct error *error)
{
    const struct setting *line = settings_last(&config->settings, KEY_WHOLE_REPO);
    if (!line)
        return true;
    struct error cause;
    if (!line->key->parse(line->value, &config->settings.whole_repo, &cause))
        return settings_refuse(line, &cause, error);
    if (!config->settings.whole_repo)
        return true;
    const struct checkout *checkout = &config->project.checkout;
    if (!checkout->repository && line->layer != LAYER_OPTION)
        return true;
    if (!checkout->repository)
        return error_set(error, "--whole-repo: %s is not in a git checkout of yours",
                         config->project.workspace);
    free(workspace->value);
    workspace->value = memory_string(checkout->root);
    free(config->project.workspace);
    config->project.workspace = memory_string(checkout->root);
    return true;
}

static bool find_project(struct config *config, struct error *error)
{
    struct setting *line = settings_last(&config->settings, KEY_WORKSPACE);
    char *folder = expand_start(line->value, config->xdg.home);
    if (!folder)
        return settings_refuse(line, &(struct error){"that environment variable is not set"},
                               error);
    free(line->value);
    line->value = folder;
    if (!project_find(&config->xdg, folder, &config->project, error))
        return false;
    return apply_whole_repo(config, line, error);
}

static void add_proxy_variable(struct settings *settings)
{
    static const char *const NAMES[] = {"https_proxy", "HTTPS_PROXY", "all_proxy",
                                        "ALL_PROXY",   "http_proxy",  "HTTP_PROXY"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        const char *value = getenv(NAMES[i]);
        if (value && *value) {
            settings_add(settings, KEY_UPSTREAM_PROXY, value, LAYER_DEFAULT, NAMES[i], 0);
            return;
        }
    }
}

/* A project must not use one of the user's profiles to set what the project cannot set itself. */
static bool check_profile(const struct settings *settings, struct error *error)
{
    const struct setting *choice = settings_last(settings, KEY_PROFILE);
    if (!choice || choice->layer != LAYER_PROJECT)
        return true;
    for (size_t i = 0; i < settings->count; i++) {
        const struct setting *line = &settings->lines[i];
        if (line->layer == LAYER_PROFILE && (line->key->traits & TRAIT_DISABLES_SANDBOX))
            return settings_refuse(
                line,
                &(struct error){"a project cannot choose a profile that sets this; use --profile"},
                error);
    }
    return true;
}

bool config_load(struct config *config, enum config_scope scope, const struct strings *command,
                 struct error *error)
{
    profile_add_defaults(&config->settings);
    add_proxy_variable(&config->settings);
    if (!xdg_find(&config->xdg, error))
        return false;
    if (!add_config(config, error))
        return false;
    if (!find_project(config, error))
        return false;
    if (scope != CONFIG_PERSONAL) {
        if (!add_project_file(config, error))
            return false;
    }
    if (!profile_add(&config->settings, &config->xdg, command, error))
        return false;
    if (!check_profile(&config->settings, error))
        return false;
    if (!admin_add(&config->settings, error))
        return false;
    if (scope == CONFIG_WITH_PROJECT) {
        if (!strict_add(&config->settings, error))
            return false;
    }
    return apply_all(config, &config->settings, error);
}

bool config_try_project_file(const struct config *config, struct reader text, const char *path,
                             struct error *error)
{
    AUTO_SETTINGS struct settings trial = {0};
    if (!ini_add_text(&trial, text, LAYER_PROJECT, path, error))
        return false;
    return apply_all(config, &trial, error);
}

void config_free(struct config *config)
{
    settings_free(&config->settings);
    xdg_free(&config->xdg);
    project_free(&config->project);
}
