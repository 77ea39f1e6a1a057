#include "launcher/inspection/inspecting.h"

#include "launcher/inspection/vault.h"

const char *const INSPECTING_SYSTEM_BUNDLES[] = {
    "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem", NULL};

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
        return add_bundle(grants, "SSL_CERT_FILE", chosen, &out->roots, &out->files, error);
    for (const char *const *name = INSPECTING_SYSTEM_BUNDLES; *name; name++) {
        if (access(*name, R_OK) == 0)
            return add_bundle(grants, "the system's roots", *name, &out->roots, &out->files, error);
    }
    return out->extra_roots.length > 0 ||
           error_set(
               error,
               "inspection needs certificate authorities to trust, and this system has none.\n"
               "Install ca-certificates, or name a file with --upstream-ca.");
}

bool inspecting_prepare(const struct grants *grants, const struct policy *policy,
                        struct inspecting *out, struct error *error)
{
    SETTINGS_EACH(line, &grants->layers->settings, "upstream-ca") {
        if (!add_bundle(grants, "--upstream-ca", line->value, &out->extra_roots, &out->files,
                        error))
            return false;
    }
    if (!vault_open(grants, &out->secrets, &out->files, error))
        return false;
    out->scope = scope_of(policy, &out->secrets);
    return scope_is_empty(&out->scope) || add_roots(grants, out, error);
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
    memory_strings_free(&inspecting->files);
}
