#include "launcher/run/secret_values.h"

#include "launcher/config/secret_spec.h"
#include "launcher/tools/subprocess.h"

#include <ctype.h>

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
        return true; /* secret_values_check() reports that the output is too long. */
    return settings_refuse(line, &(struct error){"the command failed"}, error);
}

bool secret_values_check(struct reader value, struct error *error)
{
    if (value.length == 0)
        return error_set(error, "it has no value; export that variable, or use --secret-command");
    if (value.length > SECRETS_MAX_VALUE)
        return error_set(error, "a secret has at most %d bytes", SECRETS_MAX_VALUE);
    for (uint8_t c; reader_u8(&value, &c);) {
        if (iscntrl(c))
            return error_set(
                error,
                "its value has several lines or a control character, so it cannot go in a header");
    }
    return true;
}

static bool fetch_value(const struct grants *grants, const struct setting *line,
                        struct secret *secret, struct strings *files, struct error *error)
{
    const struct setting *command =
        secret_spec_find_command(&grants->config->settings, secret->name);
    AUTO_BUFFER struct buffer output = {0};
    if (command) {
        if (!run_command(grants, command, &output, files, error))
            return false;
    }
    const char *variable = getenv(secret->name);
    struct reader value = command || !variable ? buffer_bytes(&output) : reader_of(variable);
    while (value.length > 0 && value.length <= SECRETS_MAX_VALUE &&
           isspace((unsigned char)value.data[value.length - 1]))
        value.length--;
    value = reader_trimmed(value);
    if (!secret_values_check(value, error))
        return settings_refuse(command ? command : line, error, error);
    free(secret->value);
    secret->value = memory_checked(strndup(value.data, value.length));
    if (output.memory)
        explicit_bzero(output.memory, output.length);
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
        MEMORY_APPEND(
            secrets->items, secrets->count,
            (struct secret){.name = memory_string(name),
                            .placeholder = secret_spec_placeholder(&grants->config->settings, name),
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

static void redact(const struct secret *secret, char **text)
{
    char *redacted = memory_replaced(*text, secret->value, secret->placeholder);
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
