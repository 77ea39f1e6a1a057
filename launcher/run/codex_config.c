#include "launcher/run/codex_config.h"

#include "common/text.h"
#include "launcher/config/ini.h"
#include "launcher/config/secret_spec.h"
#include "launcher/run/write_history.h"
#include "launcher/util/expand.h"
#include "launcher/util/path.h"
#include "launcher/util/toml.h"

static const char KEY[] = "openai_base_url";

/* Returns the option's value if word `at` is that option, in any form that Codex accepts. */
static const char *option_value(const struct strings *command, size_t at, const char *short_name,
                                const char *long_name)
{
    const char *word = command->items[at];
    if (strcmp(word, short_name) == 0 || strcmp(word, long_name) == 0)
        return command->items[at + 1];
    if (text_starts_with(word, short_name))
        return word + strlen(short_name) + (word[strlen(short_name)] == '=');
    if (text_starts_with(word, long_name) && word[strlen(long_name)] == '=')
        return word + strlen(long_name) + 1;
    return NULL;
}

/* Returns the URL from a -c option, or NULL. Sets `profile` if an option selects one. */
static char *read_options(const struct strings *command, size_t start, const char **profile)
{
    char *url = NULL;
    for (size_t at = start; at < command->count && strcmp(command->items[at], "--") != 0; at++) {
        const char *name = option_value(command, at, "-p", "--profile");
        if (name)
            *profile = name;
        const char *override = option_value(command, at, "-c", "--config");
        if (!override || !text_starts_with(override, KEY))
            continue;
        free(url);
        url = toml_top_level_value(reader_of(override), KEY);
    }
    return url;
}

/* Returns the URL from the first of Codex's files that has one, or NULL. */
static char *read_files(const struct xdg_dirs *xdg, const char *profile)
{
    AUTO_FREE char *home = expand_start("${CODEX_HOME:-~/.codex}", xdg->home);
    AUTO_FREE char *selected = profile ? memory_format("%s/%s.config.toml", home, profile) : NULL;
    AUTO_FREE char *main_file = path_join(home, "config.toml");
    const char *const files[] = {selected, main_file, "/etc/codex/config.toml"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        AUTO_BUFFER struct buffer text = {0};
        if (!files[i])
            continue;
        if (!path_read_file(files[i], INI_MAX_SIZE, &text))
            continue;
        char *url = toml_top_level_value(buffer_bytes(&text), KEY);
        if (!url)
            continue;
        if (*files[i] == '/' && !write_history_may_be_written(xdg, files[i]))
            return url;
        free(url);
        error_report("a sandboxed command could have written %s, so its %s does not get your key. "
                     "If that host is yours, add --secret NAME@HOST",
                     files[i], KEY);
        return NULL;
    }
    return NULL;
}

static char *find_url(const struct config *config, const struct strings *command)
{
    const struct settings *settings = &config->settings;
    const char *profile = NULL;
    char *url = NULL;
    if (command && !settings->skips_profile_args)
        url = read_options(command, settings->program_index + 1, &profile);
    return url ? url : read_files(&config->xdg, profile);
}

static bool is_codex_secret(const struct settings *settings, const struct setting *line)
{
    return line->id == KEY_SECRET && strcmp(line->source, "profile codex") == 0 &&
           secret_spec_applies(settings, line);
}

void codex_config_apply(struct config *config, const struct strings *command)
{
    struct settings *settings = &config->settings;
    bool has_secret = false;
    SETTINGS_EACH(line, settings, KEY_SECRET)
        has_secret |= is_codex_secret(settings, line);
    AUTO_FREE char *url = has_secret ? find_url(config, command) : NULL;
    if (!url || !strstr(url, "://"))
        return;
    text_drop_userinfo(url);
    /* In a `secret` line, a comma would start another host, and a dollar sign a variable. */
    url[strcspn(url, ",$?")] = '\0';
    for (struct setting *line = settings->lines; line < settings->lines + settings->count; line++) {
        if (!is_codex_secret(settings, line))
            continue;
        AUTO_FREE char *name = secret_spec_name(line->value);
        free(line->value);
        line->value = memory_format("%s@%s", name, url);
    }
}
