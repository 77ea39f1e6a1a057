#include "launcher/run/secret_values.h"

#include "common/text.h"
#include "launcher/backend/environment.h"
#include "launcher/config/secret_spec.h"
#include "launcher/tools/subprocess.h"

/* A shorter value is not a real key, and would match inside unrelated words. */
enum { MIN_REDACTED_LENGTH = 8 };

/* A shorter user name is not a token, and may well be part of $HOME. */
enum { MIN_REDACTED_USER_LENGTH = 32 };

static bool run_command(const struct grants *grants, const struct setting *line,
                        struct buffer *value, struct strings *files, struct error *error)
{
    AUTO_SUBPROCESS struct subprocess program;
    if (!subprocess_prepare("--secret-command", strchr(line->value, '=') + 1, grants, &program,
                            error))
        return false;
    memory_strings_add_all(files, &program.files);
    if (subprocess_collect(&program, SECRETS_MAX_VALUE, value))
        return true;
    if (value->length > SECRETS_MAX_VALUE)
        return true; /* secret_spec_check_value() reports that the output is too long. */
    return settings_refuse(line, &(struct error){"the command failed"}, error);
}

/* Copilot CLI chooses among GitHub tokens by their prefixes, and ignores a token without one. */
static const char *choose_prefix(const struct settings *settings, const struct secret *secret)
{
    const char *prefix = secrets_known_prefix(secret->value);
    if (prefix || !settings->profile || strcmp(settings->profile, "copilot") != 0)
        return prefix;
    const bool is_for_github =
        text_ends_with(secret->name, "GITHUB_TOKEN") || strcmp(secret->name, "GH_TOKEN") == 0;
    return is_for_github ? "github_pat_" : NULL;
}

static bool fetch_value(const struct grants *grants, const struct setting *line,
                        struct secret *secret, struct strings *files, struct error *error)
{
    const struct setting *command =
        secret_spec_find_command(&grants->config->settings, secret->name);
    AUTO_ERASED_BUFFER struct buffer output = buffer_for_secret(SECRETS_MAX_VALUE);
    if (command) {
        if (!run_command(grants, command, &output, files, error))
            return false;
    }
    const char *variable = getenv(secret->name);
    struct reader value = command || !variable ? buffer_bytes(&output) : reader_of(variable);
    value = secret_spec_trim_value(value);
    if (!secret_spec_check_value(value, error))
        return settings_refuse(command ? command : line, error, error);
    secrets_set_value(secret, value);
    secret->prefix = choose_prefix(&grants->config->settings, secret);
    return true;
}

static struct secret *find_secret(const struct secrets *secrets, const char *name)
{
    for (size_t i = 0; i < secrets->count; i++) {
        if (strcmp(secrets->items[i].name, name) == 0)
            return &secrets->items[i];
    }
    return NULL;
}

static bool add_secret(const struct grants *grants, const struct setting *line,
                       struct secrets *secrets, struct strings *files, struct error *error)
{
    AUTO_FREE char *name = secret_spec_name(line->value);
    if (!find_secret(secrets, name)) {
        MEMORY_APPEND(secrets->items, secrets->count,
                      (struct secret){.name = memory_string(name),
                                      .placeholder = secret_spec_placeholder(name),
                                      .value = memory_string(""),
                                      .hosts = host_set_new()});
        if (!fetch_value(grants, line, &secrets->items[secrets->count - 1], files, error))
            return false;
    }
    return secret_spec_parse(line->value, find_secret(secrets, name)->hosts, error);
}

bool secret_values_load(const struct grants *grants, struct secrets *out, struct strings *files,
                        struct error *error)
{
    const struct settings *settings = &grants->config->settings;
    SETTINGS_EACH(line, settings, KEY_SECRET) {
        if (!secret_spec_applies(settings, line))
            continue;
        if (secret_spec_parse(line->value, NULL, error)) {
            if (!add_secret(grants, line, out, files, error))
                return false;
            continue;
        }
        if (line->layer != LAYER_PROFILE)
            return settings_refuse(line, error, error);
        /* A profile's secret may be unusable, for example with a gateway on plain HTTP. */
        settings_refuse(line, error, error);
        error_report("WARNING: the command gets this key itself. %s", error->text);
        *error->text = '\0';
    }
    SETTINGS_EACH(line, settings, KEY_SECRET_COMMAND) {
        AUTO_FREE char *name = secret_spec_name(line->value);
        if (line->layer == LAYER_OPTION && !find_secret(out, name))
            return settings_refuse(
                line, &(struct error){"say which hosts it is for, with --secret NAME@HOST"}, error);
    }
    return true;
}

static char *with_prefix(const struct secret *secret)
{
    return memory_format("%s%s", secret->prefix ? secret->prefix : "", secret->placeholder);
}

void secret_values_add_prefixes(const struct secrets *secrets, struct strings *environment)
{
    for (size_t i = 0; i < secrets->count; i++) {
        if (!secrets->items[i].prefix)
            continue;
        AUTO_FREE char *placeholder = with_prefix(&secrets->items[i]);
        environment_set(environment, secrets->items[i].name, placeholder);
    }
}

static void redact(const struct secret *secret, char **text)
{
    AUTO_FREE char *placeholder = with_prefix(secret);
    char *redacted = memory_replaced(*text, secret->value, placeholder);
    explicit_bzero(*text, strlen(*text));
    free(*text);
    *text = redacted;
}

void secret_values_redact(const struct secrets *secrets, struct strings *texts)
{
    for (size_t i = 0; i < secrets->count; i++) {
        const struct secret *secret = &secrets->items[i];
        const size_t least = secret->is_user_name ? MIN_REDACTED_USER_LENGTH : MIN_REDACTED_LENGTH;
        for (size_t j = 0; j < texts->count && strlen(secret->value) >= least; j++) {
            if (!strstr(secret->placeholder, secret->value))
                redact(secret, &texts->items[j]);
        }
    }
}
