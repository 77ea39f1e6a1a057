/* Makes clients trust the run's authority beside whatever they trust outside. */
#include "launcher/tools/tools.h"

const char *const TOOLS_CA_BUNDLES[] = {"/etc/ssl/certs/ca-certificates.crt",
                                        "/etc/pki/tls/certs/ca-bundle.crt",
                                        "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem", NULL};

static const char BUNDLE[] = TOOLS_FOLDER "/ca-bundle.pem";
static const char ALONE[] = TOOLS_FOLDER "/ca.pem";

static void put_bundle(const struct tool_context *tools, const char *place, struct reader roots,
                       struct reader authority)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_add(&text, roots.data, roots.length);
    buffer_add(&text, "\n", 1);
    buffer_add(&text, authority.data, authority.length);
    tools_put_file(tools, place, buffer_bytes(&text));
}

/* A file that the caller chose for this client goes on counting. */
static void point(const struct tool_context *tools, const char *variable, const char *otherwise,
                  struct reader roots, struct reader authority)
{
    const char *chosen = getenv(variable);
    AUTO_BUFFER struct buffer own = {0};
    AUTO_PATH struct path path = {0};
    if (!chosen || !path_resolve_typed(NULL, chosen, &path, NULL) ||
        !mount_plan_is_visible(tools->plan, path.text) || !tools_read(tools, chosen, &own)) {
        tools_set(tools, variable, otherwise);
        return;
    }
    AUTO_FREE char *place = memory_format(TOOLS_FOLDER "/%s.pem", variable);
    put_bundle(tools, place, own.length ? buffer_bytes(&own) : roots, authority);
    tools_set(tools, variable, place);
}

void tools_ca_certs(const struct tool_context *tools, struct reader roots, struct reader authority)
{
    static const char *const VARIABLES[] = {
        "CURL_CA_BUNDLE",    "REQUESTS_CA_BUNDLE",
        "GIT_SSL_CAINFO",    "PIP_CERT",
        "CARGO_HTTP_CAINFO", "AWS_CA_BUNDLE",
        "DENO_CERT",         "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH"};
    put_bundle(tools, BUNDLE, roots, authority);
    tools_put_file(tools, ALONE, authority);
    tools_set(tools, "SSL_CERT_FILE", BUNDLE);
    for (size_t i = 0; i < COUNT_OF(VARIABLES); i++)
        point(tools, VARIABLES[i], BUNDLE, roots, authority);
    point(tools, "NODE_EXTRA_CA_CERTS", ALONE, roots, authority);

    /* This is for programs that heed no variable, or are started without any. */
    for (const char *const *name = TOOLS_CA_BUNDLES; *name; name++) {
        AUTO_PATH struct path path = {0};
        AUTO_BUFFER struct buffer text = {0};
        if (path_resolve("/", *name, &path, NULL) &&
            mount_plan_is_visible(tools->plan, path.text) && tools_read(tools, path.text, &text))
            put_bundle(tools, path.text, buffer_bytes(&text), authority);
    }
    tools_java(tools, roots, authority);
}
