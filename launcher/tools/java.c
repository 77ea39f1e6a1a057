/*
 * Makes Java trust the run's CA. Java reads its root certificates from a key store. A variable
 * could name another store, but every JVM would then announce the variable on stderr. So the stores
 * that we can find are replaced by copies in the JKS format. The stores of an image cannot be
 * found before its container exists, so a container does get a store that a variable names.
 */
#include "launcher/tools/tools.h"

#include "common/base64.h"
#include "common/hash.h"
#include "launcher/tools/subprocess.h"

#include <arpa/inet.h>

enum { TRUSTED_CERTIFICATE = 2, COUNT_AT = 8, HEADER_SIZE = 12 };

static const char MAGIC[COUNT_AT] = {'\xfe', '\xed', '\xfe', '\xed', 0, 0, 0, 2};

static void add_number(struct buffer *out, size_t number)
{
    buffer_add(out, &(uint32_t){htonl((uint32_t)number)}, sizeof(uint32_t));
}

static void add_name(struct buffer *out, const char *name)
{
    buffer_add(out, &(uint16_t){htons((uint16_t)strlen(name))}, sizeof(uint16_t));
    buffer_add(out, name, strlen(name));
}

static void add_entry(struct buffer *store, struct reader encoded)
{
    AUTO_BUFFER struct buffer certificate = {0};
    if (!base64_append_decoded(&certificate, encoded))
        return;
    uint32_t count;
    memcpy(&count, store->memory + COUNT_AT, sizeof count);
    count = ntohl(count) + 1;
    memcpy(store->memory + COUNT_AT, &(uint32_t){htonl(count)}, sizeof count);

    AUTO_FREE char *alias = memory_format("sbx-net-%u", count);
    add_number(store, TRUSTED_CERTIFICATE);
    add_name(store, alias);
    buffer_add(store, &(uint64_t){0}, sizeof(uint64_t)); /* when it was added */
    add_name(store, "X.509");
    add_number(store, certificate.length);
    buffer_add(store, certificate.memory, certificate.length);
}

static void add_entries(struct buffer *store, struct reader text)
{
    static const char MARK[] = "-----BEGIN CERTIFICATE-----";
    for (const char *found; (found = memmem(text.data, text.length, MARK, strlen(MARK)));) {
        reader_take(&text, (size_t)(found - text.data) + strlen(MARK), NULL);
        add_entry(store, reader_item(&text, '-'));
    }
}

/* The format's checksum starts with the default password in UTF-16, and then a fixed phrase. */
static void add_checksum(struct buffer *store)
{
    static const char SALT[] = "\0c\0h\0a\0n\0g\0e\0i\0tMighty Aphrodite";
    struct hash hash = hash_start(HASH_SHA1);
    hash_add(&hash, SALT, sizeof SALT - 1);
    hash_add(&hash, store->memory, store->length);
    hash_finish(&hash, (uint8_t *)buffer_reserve(store, SHA1_DIGEST_SIZE));
    store->length += SHA1_DIGEST_SIZE;
}

static void begin_store(struct buffer *store, struct reader roots)
{
    buffer_add(store, MAGIC, sizeof MAGIC);
    add_number(store, 0);
    add_entries(store, roots);
}

static void give_store(const struct tool_context *tools, const char *destination,
                       struct buffer *store, struct reader ca_cert)
{
    add_entries(store, ca_cert);
    add_checksum(store);
    tools_give_file(tools, destination, store);
}

/* A JKS store keeps its entries. A store in another format is replaced by the system's roots. */
static void replace_store(const struct tool_context *tools, const char *name, struct reader roots,
                          struct reader ca_cert)
{
    AUTO_PATH struct path path = {0};
    AUTO_BUFFER struct buffer store = {0};
    if (!path_resolve("/", name, &path, NULL))
        return;
    if (!mount_plan_is_visible(tools->plan, path.text))
        return;
    if (!tools_read(tools, name, &store))
        return;
    if (store.length >= HEADER_SIZE + SHA1_DIGEST_SIZE &&
        memcmp(store.memory, MAGIC, sizeof MAGIC) == 0) {
        store.length -= SHA1_DIGEST_SIZE;
    } else {
        buffer_free(&store);
        begin_store(&store, roots);
    }
    give_store(tools, path.text, &store, ca_cert);
}

/* Finds the folder HOME for which the `java` on PATH resolves to HOME/bin/java. */
static bool find_home_on_path(struct path *out)
{
    const char *search_path = getenv("PATH");
    AUTO_FREE char *java = subprocess_locate(search_path ? search_path : "", "java");
    if (!java)
        return false;
    if (!path_resolve_typed(NULL, java, out, NULL))
        return false;
    if (!path_go_up(out->text))
        return false;
    return path_go_up(out->text);
}

void tools_java(const struct tool_context *tools, struct reader roots, struct reader ca_cert)
{
    if (settings_use_container(&tools->grants->config->settings)) {
        struct buffer store = {0};
        begin_store(&store, roots);
        give_store(tools, TOOLS_JAVA_STORE, &store, ca_cert);
        return;
    }
    AUTO_PATH struct path home = {0};
    const bool on_path = find_home_on_path(&home);
    const char *const homes[] = {getenv("JAVA_HOME"), on_path ? home.text : NULL};
    replace_store(tools, "/etc/ssl/certs/java/cacerts", roots, ca_cert);
    replace_store(tools, "/etc/pki/java/cacerts", roots, ca_cert);
    for (size_t i = 0; i < COUNT_OF(homes); i++) {
        if (!homes[i])
            continue;
        AUTO_FREE char *store = path_join(homes[i], "lib/security/cacerts");
        replace_store(tools, store, roots, ca_cert);
    }
}
