/* Makes clients trust the run's authority beside whatever they trust outside. */
#include "launcher/tools/tools.h"

const char *const TOOLS_CA_BUNDLES[] = {"/etc/ssl/certs/ca-certificates.crt",
                                        "/etc/pki/tls/certs/ca-bundle.crt",
                                        "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem", NULL};

static const char BUNDLE[] = OUTFIT_FOLDER "/ca-bundle.pem";
static const char ALONE[] = OUTFIT_FOLDER "/ca.pem";

static void put_bundle(const struct outfit *outfit, const char *place, struct reader roots,
                       struct reader authority)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_add(&text, roots.data, roots.length);
    buffer_add(&text, "\n", 1);
    buffer_add(&text, authority.data, authority.length);
    outfit_put_file(outfit, place, buffer_bytes(&text));
}

/* A file that the caller chose for this client goes on counting. */
static void point(const struct outfit *outfit, const char *variable, const char *otherwise,
                  struct reader roots, struct reader authority)
{
    const char *chosen = getenv(variable);
    AUTO_BUFFER struct buffer own = {0};
    AUTO_PATH struct path path = {0};
    if (!chosen || !path_resolve_typed(NULL, chosen, &path, NULL) ||
        !plan_is_visible(outfit->plan, path.text) || !outfit_read(outfit, chosen, &own)) {
        outfit_set(outfit, variable, otherwise);
        return;
    }
    AUTO_FREE char *place = memory_format(OUTFIT_FOLDER "/%s.pem", variable);
    put_bundle(outfit, place, own.length ? buffer_bytes(&own) : roots, authority);
    outfit_set(outfit, variable, place);
}

void outfit_certificates(const struct outfit *outfit, struct reader roots, struct reader authority)
{
    static const char *const VARIABLES[] = {
        "CURL_CA_BUNDLE",    "REQUESTS_CA_BUNDLE",
        "GIT_SSL_CAINFO",    "PIP_CERT",
        "CARGO_HTTP_CAINFO", "AWS_CA_BUNDLE",
        "DENO_CERT",         "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH"};
    put_bundle(outfit, BUNDLE, roots, authority);
    outfit_put_file(outfit, ALONE, authority);
    outfit_set(outfit, "SSL_CERT_FILE", BUNDLE);
    for (size_t i = 0; i < COUNT_OF(VARIABLES); i++)
        point(outfit, VARIABLES[i], BUNDLE, roots, authority);
    point(outfit, "NODE_EXTRA_CA_CERTS", ALONE, roots, authority);

    /* This is for programs that heed no variable, or are started without any. */
    for (const char *const *name = TOOLS_CA_BUNDLES; *name; name++) {
        AUTO_PATH struct path path = {0};
        AUTO_BUFFER struct buffer text = {0};
        if (path_resolve("/", *name, &path, NULL) && plan_is_visible(outfit->plan, path.text) &&
            outfit_read(outfit, path.text, &text))
            put_bundle(outfit, path.text, buffer_bytes(&text), authority);
    }
    outfit_java(outfit, roots, authority);
}
