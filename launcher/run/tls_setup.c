#include "launcher/run/tls_setup.h"

#include "launcher/config/secret_spec.h"
#include "launcher/run/agent_logins.h"
#include "launcher/run/git_credentials.h"
#include "launcher/run/secret_values.h"
#include "launcher/run/write_history.h"
#include "launcher/tools/subprocess.h"
#include "launcher/tools/tools.h"

static bool add_bundle(const struct grants *grants, const char *label, const char *name,
                       struct buffer *out, struct strings *files, struct error *error)
{
    static const char PEM_HEADER[] = "-----BEGIN CERTIFICATE-----";
    AUTO_PATH struct path path = {0};
    AUTO_BUFFER struct buffer text = {0};
    if (!grants_resolve_path(grants, label, name, &path, error))
        return false;
    if (!path_read_file(path.text, TLS_SETUP_MAX_BUNDLE, &text))
        return error_set(error, "%s: cannot read %s: %m", label, name);
    struct reader bytes = buffer_bytes(&text);
    if (!memmem(bytes.data, bytes.length, PEM_HEADER, strlen(PEM_HEADER)))
        return error_set(error, "%s: %s holds no certificate in PEM form", label, name);
    reader_skip(&bytes, "\xef\xbb\xbf");
    if (!out->memory && bytes.length == text.length) { /* The system's bundle is large to copy. */
        *out = text;
        text = (struct buffer){0};
    } else {
        buffer_add(out, bytes.data, bytes.length);
    }
    buffer_add(out, "\n", 1);
    memory_strings_add(files, path.text);
    return true;
}

static bool add_roots(const struct grants *grants, const char *label, const char *name,
                      struct tls_setup *out, struct error *error)
{
    if (!add_bundle(grants, label, name, &out->roots, &out->bundles, error))
        return false;
    /* add_bundle appends a line break. Any other difference in size is a byte order mark. */
    const char *file = out->bundles.items[out->bundles.count - 1];
    struct stat status;
    if (stat(file, &status) == 0 && (size_t)status.st_size + 1 == out->roots.length)
        out->roots_file = file;
    return true;
}

bool tls_setup_load_roots(const struct grants *grants, struct tls_setup *out, struct error *error)
{
    const char *chosen = getenv("SSL_CERT_FILE");
    if (chosen && *chosen)
        return add_roots(grants, "SSL_CERT_FILE", chosen, out, error);
    for (const char *const *name = TOOLS_CA_BUNDLES; *name; name++) {
        if (access(*name, R_OK) == 0)
            return add_roots(grants, "the system's roots", *name, out, error);
    }
    if (out->extra_roots.length > 0)
        return true;
    return error_set(
        error, "inspection needs certificate authorities to trust, and this system has none.\n"
               "Install ca-certificates, or name a file with --upstream-ca.");
}

/* Finds the same hosts and files as secret_values_load, but fetches no value. */
static bool list_secrets(const struct grants *grants, struct secrets *out, struct strings *files,
                         struct error *error)
{
    const struct settings *settings = &grants->config->settings;
    SETTINGS_EACH(line, settings, KEY_SECRET) {
        if (!secret_spec_gives_placeholder(settings, line))
            continue;
        const struct secret secret = {.name = secret_spec_name(line->value),
                                      .value = memory_string(""),
                                      .hosts = host_set_new()};
        MEMORY_APPEND(out->items, out->count, secret);
        if (!secret_spec_parse(line->value, secret.hosts, error))
            return false;
        const struct setting *command = secret_spec_find_command(settings, secret.name);
        if (!command)
            continue;
        AUTO_SUBPROCESS struct subprocess program = {0};
        if (!subprocess_prepare("--secret-command", strchr(command->value, '=') + 1, grants,
                                &program, error))
            return false;
        memory_strings_add_all(files, &program.files);
    }
    return true;
}

static bool add_extra_roots(const struct grants *grants, struct tls_setup *out, struct error *error)
{
    SETTINGS_EACH(line, &grants->config->settings, KEY_UPSTREAM_CA) {
        if (!add_bundle(grants, "--upstream-ca", line->value, &out->extra_roots, &out->bundles,
                        error))
            return false;
    }
    return true;
}

/* Under `strict` any answer can add a read-only host, for a program that is already running. */
static bool add_roots_if_inspecting(const struct grants *grants, const struct policy *policy,
                                    struct tls_setup *out, struct error *error)
{
    out->inspects =
        policy_inspects(policy) || out->secrets.count > 0 || grants->config->settings.strict;
    if (!out->inspects)
        return true;
    return tls_setup_load_roots(grants, out, error);
}

bool tls_setup_prepare(const struct grants *grants, const struct policy *policy,
                       struct tls_setup *out, struct error *error)
{
    if (!add_extra_roots(grants, out, error))
        return false;
    if (!secret_values_load(grants, &out->secrets, &out->programs, error))
        return false;
    git_credentials_load(grants, &out->secrets, &out->git_logins);
    if (!agent_logins_load(grants, &out->secrets, error))
        return false;
    if (!write_history_record(grants, error))
        return false;
    return add_roots_if_inspecting(grants, policy, out, error);
}

bool tls_setup_preview(const struct grants *grants, const struct policy *policy,
                       struct tls_setup *out, struct error *error)
{
    if (!add_extra_roots(grants, out, error))
        return false;
    if (!list_secrets(grants, &out->secrets, &out->programs, error))
        return false;
    return add_roots_if_inspecting(grants, policy, out, error);
}

bool tls_setup_prepare_gateway(const struct grants *grants, const struct ca *ca,
                               struct tls_setup *out, struct error *error)
{
    if (!add_extra_roots(grants, out, error))
        return false;
    out->ca = ca;
    out->inspects = ca != NULL;
    if (!out->inspects)
        return true;
    return tls_setup_load_roots(grants, out, error);
}

struct inspector_settings tls_setup_settings(const struct tls_setup *tls_setup)
{
    return (struct inspector_settings){tls_setup->inspects, &tls_setup->secrets,
                                       buffer_bytes(&tls_setup->roots),
                                       buffer_bytes(&tls_setup->extra_roots), tls_setup->ca};
}

void tls_setup_free(struct tls_setup *tls_setup)
{
    secrets_free(&tls_setup->secrets);
    git_login_free(&tls_setup->git_logins);

    buffer_free(&tls_setup->roots);
    buffer_free(&tls_setup->extra_roots);
    memory_strings_free(&tls_setup->bundles);
    memory_strings_free(&tls_setup->programs);
}
