/*
 * Java reads its roots from a key store. A variable could name another, but every JVM would then
 * announce that on stderr. So the stores that we can find are replaced, in the JKS format.
 */
#include "launcher/tools/tools.h"

#include "launcher/tools/subprocess.h"

#include <arpa/inet.h>
#include <nettle/base64.h>
#include <nettle/sha1.h>

enum { TRUSTED_CERTIFICATE = 2, COUNT_AT = 8, HEADER_SIZE = 12 };

static const char MAGIC[COUNT_AT] = "\xfe\xed\xfe\xed\0\0\0\2";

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
    AUTO_FREE uint8_t *bytes = memory_zeroed(BASE64_DECODE_LENGTH(encoded.length) + 1);
    size_t length;
    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    if (!base64_decode_update(&decoder, &length, bytes, encoded.length, encoded.data))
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
    add_number(store, length);
    buffer_add(store, bytes, length);
}

static void add_entries(struct buffer *store, struct reader text)
{
    static const char MARK[] = "-----BEGIN CERTIFICATE-----";
    for (const char *found; (found = memmem(text.data, text.length, MARK, strlen(MARK)));) {
        reader_take(&text, (size_t)(found - text.data) + strlen(MARK), NULL);
        add_entry(store, reader_item(&text, '-'));
    }
}

/* The format's checksum starts with the usual password in UTF-16, and then these words. */
static void add_checksum(struct buffer *store)
{
    static const char SALT[] = "\0c\0h\0a\0n\0g\0e\0i\0tMighty Aphrodite";
    struct sha1_ctx hash;
    sha1_init(&hash);
    sha1_update(&hash, sizeof SALT - 1, (const uint8_t *)SALT);
    sha1_update(&hash, store->length, (const uint8_t *)store->memory);
    sha1_digest(&hash, SHA1_DIGEST_SIZE, (uint8_t *)buffer_reserve(store, SHA1_DIGEST_SIZE));
    store->length += SHA1_DIGEST_SIZE;
}

/* A JKS store keeps its entries. One in another format gives way to the system's roots. */
static void replace_store(const struct tool_context *tools, const char *name, struct reader roots,
                          struct reader ca_cert)
{
    AUTO_PATH struct path path = {0};
    AUTO_BUFFER struct buffer store = {0};
    if (!path_resolve("/", name, &path, NULL) || !mount_plan_is_visible(tools->plan, path.text) ||
        !tools_read(tools, name, &store))
        return;
    if (store.length >= HEADER_SIZE + SHA1_DIGEST_SIZE &&
        memcmp(store.memory, MAGIC, sizeof MAGIC) == 0) {
        store.length -= SHA1_DIGEST_SIZE;
    } else {
        buffer_free(&store);
        buffer_add(&store, MAGIC, sizeof MAGIC);
        add_number(&store, 0);
        add_entries(&store, roots);
    }
    add_entries(&store, ca_cert);
    add_checksum(&store);
    tools_put_file(tools, path.text, buffer_bytes(&store));
}

void tools_java(const struct tool_context *tools, struct reader roots, struct reader ca_cert)
{
    const char *search_path = getenv("PATH");
    AUTO_FREE char *java = subprocess_locate(search_path ? search_path : "", "java");
    AUTO_PATH struct path real = {0};
    const bool on_path = java && path_resolve_typed(NULL, java, &real, NULL) &&
                         path_go_up(real.text) && path_go_up(real.text);
    const char *const homes[] = {getenv("JAVA_HOME"), on_path ? real.text : NULL};
    replace_store(tools, "/etc/ssl/certs/java/cacerts", roots, ca_cert);
    replace_store(tools, "/etc/pki/java/cacerts", roots, ca_cert);
    for (size_t i = 0; i < COUNT_OF(homes); i++) {
        AUTO_FREE char *store = homes[i] ? path_join(homes[i], "lib/security/cacerts") : NULL;
        if (store)
            replace_store(tools, store, roots, ca_cert);
    }
}
