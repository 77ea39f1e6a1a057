/* Makes TLS clients trust the run's CA, in addition to the CAs that they trust outside. */
#include "launcher/tools/tools.h"

const char *const TOOLS_CA_BUNDLES[] = {"/etc/ssl/certs/ca-certificates.crt",
                                        "/etc/pki/tls/certs/ca-bundle.crt",
                                        "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem", NULL};

static const char BUNDLE[] = TOOLS_FOLDER "/ca-bundle.pem";
static const char KEY_MARK[] = "PRIVATE KEY";

/* Takes over `roots`. */
static void give_bundle(const struct tool_context *tools, const char *destination,
                        struct buffer *roots, struct reader ca_cert)
{
    buffer_add(roots, "\n", 1);
    buffer_add(roots, ca_cert.data, ca_cert.length);
    tools_give_file(tools, destination, roots);
}

static void put_bundle(const struct tool_context *tools, const char *destination,
                       struct reader roots, struct reader ca_cert)
{
    struct buffer text = {0};
    buffer_reserve(&text, roots.length + ca_cert.length + sizeof "\n");
    buffer_add(&text, roots.data, roots.length);
    give_bundle(tools, destination, &text, ca_cert);
}

static bool extend_in_init(const struct tool_context *tools, const char *destination,
                           const char *source, struct reader ca_cert)
{
    if (!source)
        return false;
    AUTO_FREE char *ending = memory_format("\n%.*s", (int)ca_cert.length, ca_cert.data);
    return tools_extend_file(tools, destination, source, reader_of(ending));
}

/* Reads the file that `variable` names, if there is one and the command can see it. */
static bool read_user_bundle(const struct tool_context *tools, const char *variable,
                             struct buffer *out)
{
    const char *user_file = getenv(variable);
    if (!user_file)
        return false;
    AUTO_PATH struct path path = {0};
    if (!path_resolve_typed(NULL, user_file, &path, NULL))
        return false;
    if (mount_plan_is_visible(tools->plan, path.text))
        return tools_read(tools, user_file, out);
    /* A container sees none of the host's bundles, so it gets a copy of one that holds no key. */
    if (!settings_use_container(&tools->grants->config->settings) ||
        grants_find_containing(&tools->grants->hide, path.text))
        return false;
    if (!tools_read(tools, user_file, out))
        return false;
    if (!memmem(out->memory, out->length, KEY_MARK, strlen(KEY_MARK)))
        return true;
    buffer_free(out);
    return false;
}

static void extend_bundle(const struct tool_context *tools, const char *name, struct reader ca_cert)
{
    AUTO_PATH struct path path = {0};
    AUTO_BUFFER struct buffer text = {0};
    if (!path_resolve_typed(NULL, name, &path, NULL))
        return;
    if (!mount_plan_is_visible(tools->plan, path.text))
        return;
    if (extend_in_init(tools, path.text, name, ca_cert))
        return;
    if (tools_read(tools, name, &text))
        give_bundle(tools, path.text, &text, ca_cert);
}

/* If the user has already set `variable` to a bundle, the CAs in that bundle stay trusted. */
static void set_bundle_variable(const struct tool_context *tools, const char *variable,
                                const char *fallback, struct reader roots, struct reader ca_cert)
{
    AUTO_BUFFER struct buffer user_bundle = {0};
    if (!read_user_bundle(tools, variable, &user_bundle)) {
        tools_set_variable(tools, variable, fallback);
        return;
    }
    AUTO_FREE char *destination = memory_format(TOOLS_FOLDER "/%s.pem", variable);
    put_bundle(tools, destination, user_bundle.length ? buffer_bytes(&user_bundle) : roots,
               ca_cert);
    tools_set_variable(tools, variable, destination);
}

void tools_ca_certs(const struct tool_context *tools, struct reader roots, const char *roots_file,
                    struct reader ca_cert)
{
    static const char *const VARIABLES[] = {"CURL_CA_BUNDLE",    "REQUESTS_CA_BUNDLE",
                                            "GIT_SSL_CAINFO",    "PIP_CERT",
                                            "CARGO_HTTP_CAINFO", "AWS_CA_BUNDLE",
                                            "DENO_CERT",         "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
                                            "NIX_SSL_CERT_FILE"};
    if (!extend_in_init(tools, BUNDLE, roots_file, ca_cert))
        put_bundle(tools, BUNDLE, roots, ca_cert);
    tools_put_file(tools, TOOLS_CA_FILE, ca_cert);
    tools_set_variable(tools, "SSL_CERT_FILE", BUNDLE);
    for (size_t i = 0; i < COUNT_OF(VARIABLES); i++)
        set_bundle_variable(tools, VARIABLES[i], BUNDLE, roots, ca_cert);
    set_bundle_variable(tools, "NODE_EXTRA_CA_CERTS", TOOLS_CA_FILE, roots, ca_cert);

    /* Extend the system's bundles for programs that ignore the variables, or start without any. */
    for (const char *const *name = TOOLS_CA_BUNDLES; *name; name++)
        extend_bundle(tools, *name, ca_cert);
    tools_java(tools, roots, ca_cert);
}

static void read_roots(const struct tool_context *tools, struct buffer *out)
{
    if (read_user_bundle(tools, "SSL_CERT_FILE", out))
        return;
    for (const char *const *name = TOOLS_CA_BUNDLES; *name; name++) {
        if (tools_read(tools, *name, out))
            return;
    }
}

/* The command's variables cannot be changed, so the files that they name are extended. */
void tools_late_ca_certs(const struct grants *grants, struct mount_plan *plan,
                         struct reader ca_cert, struct mount_plan *out)
{
    AUTO_STRINGS struct strings variables = {0};
    const struct tool_context tools = {
        .grants = grants, .plan = plan, .variables = &variables, .late_files = out};
    AUTO_BUFFER struct buffer roots = {0};
    read_roots(&tools, &roots);
    tools_ca_certs(&tools, buffer_bytes(&roots), NULL, ca_cert);
    AUTO_BUFFER struct buffer script = {0};
    for (size_t i = 0; i < variables.count; i++) {
        const char *variable = variables.items[i];
        buffer_format(&script, "export %s\n", variable);
        AUTO_FREE char *name = memory_checked(strndup(variable, strcspn(variable, "=")));
        const char *user_file = getenv(name);
        if (user_file)
            extend_bundle(&tools, user_file, ca_cert);
    }
    tools_put_file(&tools, TOOLS_CA_VARIABLES, buffer_bytes(&script));
}
