#include "launcher/run/tls_setup.h"

#include "launcher/config/secret_spec.h"
#include "launcher/run/secret_values.h"
#include "launcher/tools/subprocess.h"
#include "launcher/tools/tools.h"

static bool add_bundle(const struct grants *grants, const char *label, const char *name,
                       struct buffer *out, struct strings *files, struct error *error)
{
    static const char MARK[] = "-----BEGIN CERTIFICATE-----";
    AUTO_PATH struct path path = {0};
    AUTO_BUFFER struct buffer text = {0};
    if (!grants_resolve_path(grants, label, name, &path, error))
        return false;
    if (!path_read_file(path.text, INSPECTING_MAX_BUNDLE, &text))
        return error_set(error, "%s: cannot read %s: %m", label, name);
    struct reader bytes = buffer_bytes(&text);
    if (!memmem(bytes.data, bytes.length, MARK, strlen(MARK)))
        return error_set(error, "%s: %s holds no certificate in PEM form", label, name);
    reader_skip(&bytes, "\xef\xbb\xbf");
    buffer_add(out, bytes.data, bytes.length);
    buffer_add(out, "\n", 1);
    memory_strings_add(files, path.text);
    return true;
}

static bool add_roots(const struct grants *grants, struct inspecting *out, struct error *error)
{
    const char *chosen = getenv("SSL_CERT_FILE");
    if (chosen && *chosen)
        return add_bundle(grants, "SSL_CERT_FILE", chosen, &out->roots, &out->bundles, error);
    for (const char *const *name = TOOLS_CA_BUNDLES; *name; name++) {
        if (access(*name, R_OK) == 0)
            return add_bundle(grants, "the system's roots", *name, &out->roots, &out->bundles,
                              error);
    }
    return out->extra_roots.length > 0 ||
           error_set(
               error,
               "inspection needs certificate authorities to trust, and this system has none.\n"
               "Install ca-certificates, or name a file with --upstream-ca.");
}

/* Gives the hosts and the files that vault_open would, but fetches no value. */
static bool list_secrets(const struct grants *grants, struct secrets *out, struct strings *files,
                         struct error *error)
{
    const struct settings *settings = &grants->layers->settings;
    SETTINGS_EACH(line, settings, "secret") {
        if (!binding_conceals(settings, line))
            continue;
        const struct secret secret = {
            .name = binding_name(line->value), .value = memory_string(""), .hosts = policy_new()};
        MEMORY_APPEND(out->items, out->count, secret);
        if (!binding_parse(line->value, secret.hosts, error))
            return false;
        const struct setting *command = binding_find_command(settings, secret.name);
        AUTO_PROGRAM struct program program = {0};
        if (command && !program_prepare("--secret-command", strchr(command->value, '=') + 1, grants,
                                        &program, error))
            return false;
        memory_strings_add_all(files, &program.files);
    }
    return true;
}

static bool gather(const struct grants *grants, const struct policy *policy, bool fetches_values,
                   struct inspecting *out, struct error *error)
{
    SETTINGS_EACH(line, &grants->layers->settings, "upstream-ca") {
        if (!add_bundle(grants, "--upstream-ca", line->value, &out->extra_roots, &out->bundles,
                        error))
            return false;
    }
    if (!(fetches_values ? vault_open : list_secrets)(grants, &out->secrets, &out->programs, error))
        return false;
    out->scope = scope_of(policy, &out->secrets);
    return scope_is_empty(&out->scope) || add_roots(grants, out, error);
}

bool inspecting_prepare(const struct grants *grants, const struct policy *policy,
                        struct inspecting *out, struct error *error)
{
    return gather(grants, policy, true, out, error);
}

bool inspecting_preview(const struct grants *grants, const struct policy *policy,
                        struct inspecting *out, struct error *error)
{
    return gather(grants, policy, false, out, error);
}

struct inspector_settings inspecting_settings(const struct inspecting *inspecting)
{
    return (struct inspector_settings){&inspecting->scope, &inspecting->secrets,
                                       buffer_bytes(&inspecting->roots),
                                       buffer_bytes(&inspecting->extra_roots)};
}

void inspecting_free(struct inspecting *inspecting)
{
    secrets_free(&inspecting->secrets);
    scope_free(&inspecting->scope);
    buffer_free(&inspecting->roots);
    buffer_free(&inspecting->extra_roots);
    memory_strings_free(&inspecting->bundles);
    memory_strings_free(&inspecting->programs);
}
