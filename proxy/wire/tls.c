#include "proxy/wire/tls.h"

#include <openssl/ssl.h> /* for its constants alone */

enum { RECORD_HEADER = SSL3_RT_HEADER_LENGTH, MESSAGE_HEADER = SSL3_HM_HEADER_LENGTH };

enum parse_result tls_detect(struct reader bytes)
{
    /* Servers skip empty records, so the first record with content decides. */
    while (bytes.length >= RECORD_HEADER && memcmp(bytes.data + 1, "\3\0\0\0", 4) == 0 &&
           (bytes.data[0] == SSL3_RT_HANDSHAKE || bytes.data[0] == SSL3_RT_ALERT))
        reader_take(&bytes, RECORD_HEADER, NULL);
    const uint8_t *in = (const uint8_t *)bytes.data;
    /* Servers skip a warning alert ahead of the hello, so an alert must count as TLS too. */
    if ((bytes.length > 0 && in[0] != SSL3_RT_HANDSHAKE && in[0] != SSL3_RT_ALERT) ||
        (bytes.length > 1 && in[1] != SSL3_VERSION_MAJOR))
        return PARSE_INVALID;
    if (bytes.length > 2 && in[2] != 0)
        return PARSE_DONE;
    /* The bytes so far could also be a little-endian length, which starts many other protocols. */
    if (bytes.length <= RECORD_HEADER)
        return PARSE_INCOMPLETE;
    return in[RECORD_HEADER] == SSL3_MT_CLIENT_HELLO ? PARSE_DONE : PARSE_INVALID;
}

enum parse_result tls_parse_record(struct reader bytes, enum tls_record_kind *kind, size_t *length)
{
    uint8_t type;
    uint16_t content_length;
    if (!reader_u8(&bytes, &type))
        return PARSE_INCOMPLETE;
    if (type < SSL3_RT_CHANGE_CIPHER_SPEC || type > SSL3_RT_APPLICATION_DATA)
        return PARSE_INVALID;
    if (!reader_take(&bytes, sizeof(uint16_t), NULL)) /* the version */
        return PARSE_INCOMPLETE;
    if (!reader_u16(&bytes, &content_length))
        return PARSE_INCOMPLETE;
    *kind = type == SSL3_RT_HANDSHAKE ? TLS_HANDSHAKE_RECORD : TLS_OTHER_RECORD;
    *length = RECORD_HEADER + (size_t)content_length;
    return PARSE_DONE;
}

/* Finds how many bytes the hello's records take, so that the hello is reassembled only once. */
static enum parse_result measure_hello(struct reader bytes, size_t *length)
{
    uint8_t header[MESSAGE_HEADER];
    size_t seen = 0;
    for (struct reader rest = bytes;;) {
        enum tls_record_kind kind;
        size_t size;
        struct reader record;
        const enum parse_result result = tls_parse_record(rest, &kind, &size);
        if (result != PARSE_DONE)
            return result;
        if (kind != TLS_HANDSHAKE_RECORD || size == RECORD_HEADER ||
            size > RECORD_HEADER + SSL3_RT_MAX_PLAIN_LENGTH)
            return PARSE_INVALID;
        if (!reader_take(&rest, size, &record))
            return PARSE_INCOMPLETE;
        reader_take(&record, RECORD_HEADER, NULL);
        while (seen < MESSAGE_HEADER) {
            if (!reader_u8(&record, &header[seen]))
                break;
            seen++;
        }
        seen += record.length;
        if (seen < MESSAGE_HEADER)
            continue;

        const size_t declared = (size_t)header[1] << 16 | (size_t)header[2] << 8 | header[3];
        if (header[0] != SSL3_MT_CLIENT_HELLO || declared > TLS_MAX_HELLO ||
            seen > MESSAGE_HEADER + declared)
            return PARSE_INVALID;
        *length = bytes.length - rest.length;
        if (seen == MESSAGE_HEADER + declared)
            return PARSE_DONE;
    }
}

/* The extension is a list, but servers differ on which entry counts, so only one is accepted. */
static bool parse_server_name(struct reader extension, struct tls_hello *hello)
{
    struct reader list;
    struct reader name;
    uint8_t type;
    if (!reader_prefixed(&extension, 2, &list))
        return false;
    if (!reader_u8(&list, &type))
        return false;
    if (!reader_prefixed(&list, 2, &name))
        return false;
    if (type != TLSEXT_NAMETYPE_host_name || extension.length > 0 || list.length > 0)
        return false;
    hello->has_name = true;
    hello->name_length = name.length < sizeof hello->name ? name.length : sizeof hello->name;
    memcpy(hello->name, name.data, hello->name_length);
    return true;
}

static void parse_alpn(struct reader extension, struct tls_hello *hello)
{
    struct reader list = {0};
    reader_prefixed(&extension, 2, &list);
    for (struct reader name; reader_prefixed(&list, 1, &name);) {
        hello->protocols |= reader_equals(name, reader_of("http/1.1")) ? TLS_HTTP1 : 0;
        hello->protocols |= reader_equals(name, reader_of("h2")) ? TLS_HTTP2 : 0;
    }
}

static bool parse_extensions(struct reader extensions, struct tls_hello *hello)
{
    while (extensions.length > 0) {
        uint16_t type;
        struct reader content;
        if (!reader_u16(&extensions, &type))
            return false;
        if (!reader_prefixed(&extensions, 2, &content))
            return false;
        if (type == TLSEXT_TYPE_server_name) {
            if (hello->has_name)
                return false;
            if (!parse_server_name(content, hello))
                return false;
        }
        if (type == TLSEXT_TYPE_application_layer_protocol_negotiation)
            parse_alpn(content, hello);
    }
    return true;
}

static bool skip_to_extensions(struct reader *message)
{
    struct reader session_id;
    /* The header is followed by the version and the random value. */
    if (!reader_take(message, MESSAGE_HEADER + sizeof(uint16_t) + SSL3_RANDOM_SIZE, NULL))
        return false;
    if (!reader_prefixed(message, 1, &session_id))
        return false;
    if (session_id.length > SSL_MAX_SSL_SESSION_ID_LENGTH)
        return false;
    if (!reader_prefixed(message, 2, NULL)) /* cipher suites */
        return false;
    return reader_prefixed(message, 1, NULL); /* compression methods */
}

/* Every length must add up, or a server might find extensions where we saw none. */
static bool parse_client_hello(struct reader message, struct tls_hello *hello)
{
    struct reader extensions;
    if (!skip_to_extensions(&message))
        return false;
    if (message.length == 0)
        return true; /* extensions are optional */
    if (!reader_prefixed(&message, 2, &extensions))
        return false;
    if (message.length > 0)
        return false;
    return parse_extensions(extensions, hello);
}

static bool take_record_content(struct reader *bytes, struct reader *content)
{
    if (!reader_take(bytes, RECORD_HEADER - 2, NULL)) /* the type and the version */
        return false;
    return reader_prefixed(bytes, 2, content);
}

enum parse_result tls_parse_hello(struct reader bytes, struct tls_hello *out)
{
    *out = (struct tls_hello){0};
    const enum parse_result result = measure_hello(bytes, &out->length);
    if (result != PARSE_DONE)
        return result;
    AUTO_BUFFER struct buffer message = {0};
    bytes.length = out->length;
    for (struct reader content; take_record_content(&bytes, &content);)
        buffer_add(&message, content.data, content.length);
    if (!parse_client_hello(buffer_bytes(&message), out))
        return PARSE_INVALID;
    return PARSE_DONE;
}

enum parse_result tls_detect_retry(struct reader bytes)
{
    /* RFC 8446 marks the request with a fixed "random" value, whose first bytes are enough. */
    static const char RETRY_RANDOM[] = "\xcf\x21\xad\x74\xe5\x9a\x61\x11";
    struct reader random;
    if (bytes.length > 0 && bytes.data[0] != SSL3_RT_HANDSHAKE)
        return PARSE_INVALID;
    if (!reader_take(&bytes, RECORD_HEADER + MESSAGE_HEADER + sizeof(uint16_t), NULL))
        return PARSE_INCOMPLETE;
    if (!reader_take(&bytes, strlen(RETRY_RANDOM), &random))
        return PARSE_INCOMPLETE;
    return memcmp(random.data, RETRY_RANDOM, random.length) == 0 ? PARSE_DONE : PARSE_INVALID;
}

void tls_write_denial(struct buffer *out)
{
    static const uint8_t ALERT[] = {SSL3_RT_ALERT, TLS1_2_VERSION_MAJOR, TLS1_2_VERSION_MINOR, 0, 2,
                                    SSL3_AL_FATAL, TLS1_AD_ACCESS_DENIED};
    buffer_add(out, ALERT, sizeof ALERT);
}
