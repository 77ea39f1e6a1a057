#include "proxy/inspect/ca_generate.h"

#include "common/base64.h"
#include "common/hash.h"
#include "common/library.h"
#include "common/memory.h"
#include "common/random.h"

#include <nettle/bignum.h>
#include <nettle/ecc-curve.h>
#include <nettle/ecdsa.h>
#include <nettle/version.h>
#include <time.h>

#if NETTLE_VERSION_MAJOR >= 4
#define HOGWEED_FILE "libhogweed.so.7"
#else
#define HOGWEED_FILE "libhogweed.so.6"
#endif

/* clang-format off */
#define HOGWEED_FUNCTIONS(X) \
    X(dsa_signature_clear) X(dsa_signature_init) X(ecc_point_clear) X(ecc_point_get) \
    X(ecc_point_init) X(ecc_scalar_clear) X(ecc_scalar_get) X(ecc_scalar_init) \
    X(ecdsa_generate_keypair) X(ecdsa_sign) X(mpz_clear) X(mpz_init) X(nettle_get_secp_256r1) \
    X(nettle_mpz_get_str_256) X(nettle_mpz_sizeinbase_256_s)
/* clang-format on */

/* Most of those names are macros for a longer symbol. */
#define SYMBOL_NAME(name) LIBRARY_NAME(name)

/* Hogweed is Nettle's library of public-key algorithms. */
struct hogweed {
    HOGWEED_FUNCTIONS(LIBRARY_POINTER)
};

enum der_tag {
    DER_INTEGER = 0x02,
    DER_BIT_STRING = 0x03,
    DER_OCTET_STRING = 0x04,
    DER_UTF8_STRING = 0x0c,
    DER_UTC_TIME = 0x17,
    DER_GENERALIZED_TIME = 0x18,
    DER_SEQUENCE = 0x30,
    DER_SET = 0x31,
    DER_FIELD_0 = 0xa0,
    DER_FIELD_1 = 0xa1,
    DER_FIELD_3 = 0xa3,
};

enum {
    NUMBER_SIZE = 32,
    POINT_SIZE = 1 + 2 * NUMBER_SIZE,
    UNCOMPRESSED_POINT = 4,
    SERIAL_SIZE = 8,
    MAX_KEY_SIZE = 128,
    FIRST_GENERALIZED_YEAR = 2050, /* RFC 5280, 4.1.2.5 */
    PEM_LINE_BYTES = 48,
};

/* The parts that never change, in DER. */
#define VERSION_3 "\xa0\x03\x02\x01\x02"
#define KEY_VERSION_1 "\x02\x01\x01"
#define OID_COMMON_NAME "\x06\x03\x55\x04\x03"
#define OID_P256 "\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07"
#define EC_KEY_ON_P256 "\x30\x13\x06\x07\x2a\x86\x48\xce\x3d\x02\x01" OID_P256
#define ECDSA_WITH_SHA256 "\x30\x0a\x06\x08\x2a\x86\x48\xce\x3d\x04\x03\x02"
#define CRITICAL_CA_WITH_PATH_LENGTH_0 \
    "\x30\x12\x06\x03\x55\x1d\x13\x01\x01\xff\x04\x08\x30\x06\x01\x01\xff\x02\x01\x00"
#define CRITICAL_USAGE_KEY_CERT_SIGN \
    "\x30\x0e\x06\x03\x55\x1d\x0f\x01\x01\xff\x04\x04\x03\x02\x02\x04"
#define START_OF_SUBJECT_KEY_ID "\x30\x1d\x06\x03\x55\x1d\x0e\x04\x16\x04\x14"

#define ADD_LITERAL(out, bytes) buffer_add(out, bytes, sizeof(bytes) - 1)

/* Makes all that follows `start` in `out` the content of one element, which is under 64 KiB. */
static void wrap(struct buffer *out, size_t start, enum der_tag tag)
{
    const size_t length = out->length - start;
    uint8_t header[4] = {(uint8_t)tag};
    size_t size = 1;
    if (length > INT8_MAX)
        header[size++] = length > UINT8_MAX ? 0x82 : 0x81;
    if (length > UINT8_MAX)
        header[size++] = (uint8_t)(length >> 8);
    header[size++] = (uint8_t)length;
    char *content = buffer_reserve(out, size) - length;
    memmove(content + size, content, length);
    memcpy(content, header, size);
    out->length += size;
}

static void add_element(struct buffer *out, enum der_tag tag, const void *content, size_t length)
{
    const size_t start = out->length;
    buffer_add(out, content, length);
    wrap(out, start, tag);
}

static void add_bit_string(struct buffer *out, const void *bytes, size_t length)
{
    const size_t start = out->length;
    buffer_add(out, "", 1); /* the number of unused bits */
    buffer_add(out, bytes, length);
    wrap(out, start, DER_BIT_STRING);
}

static void add_number(const struct hogweed *hogweed, struct buffer *out, enum der_tag tag,
                       const mpz_t number)
{
    const size_t start = out->length;
    const size_t size =
        tag == DER_INTEGER ? hogweed->nettle_mpz_sizeinbase_256_s(number) : NUMBER_SIZE;
    hogweed->nettle_mpz_get_str_256(size, (uint8_t *)buffer_reserve(out, size), number);
    out->length += size;
    wrap(out, start, tag);
}

static void fill_random(void *context, size_t length, uint8_t *out)
{
    (void)context;
    random_fill(out, length);
}

/* DER wants a positive number with no leading zero. */
static void add_serial(struct buffer *out)
{
    uint8_t serial[SERIAL_SIZE];
    random_fill(serial, sizeof serial);
    serial[0] = (serial[0] & INT8_MAX) | 1;
    add_element(out, DER_INTEGER, serial, sizeof serial);
}

static void add_name(struct buffer *out, const char *run)
{
    const size_t start = out->length;
    AUTO_FREE char *name = memory_format("sbx-net run %s", run);
    ADD_LITERAL(out, OID_COMMON_NAME);
    add_element(out, DER_UTF8_STRING, name, strlen(name));
    wrap(out, start, DER_SEQUENCE);
    wrap(out, start, DER_SET);
    wrap(out, start, DER_SEQUENCE);
}

static void add_time(struct buffer *out, time_t moment)
{
    struct tm fields = {0};
    gmtime_r(&moment, &fields);
    char text[sizeof "YYYYMMDDhhmmssZ"] = {0};
    strftime(text, sizeof text, "%Y%m%d%H%M%SZ", &fields);
    const bool has_century = fields.tm_year + 1900 >= FIRST_GENERALIZED_YEAR;
    const char *digits = has_century ? text : text + 2;
    add_element(out, has_century ? DER_GENERALIZED_TIME : DER_UTC_TIME, digits, strlen(digits));
}

static void add_validity(struct buffer *out)
{
    const size_t start = out->length;
    const time_t now = time(NULL);
    add_time(out, now - CA_DAY);
    add_time(out, now + (time_t)CA_DAYS * CA_DAY);
    wrap(out, start, DER_SEQUENCE);
}

static void add_public_key(struct buffer *out, const uint8_t point[POINT_SIZE])
{
    const size_t start = out->length;
    ADD_LITERAL(out, EC_KEY_ON_P256);
    add_bit_string(out, point, POINT_SIZE);
    wrap(out, start, DER_SEQUENCE);
}

static void add_extensions(struct buffer *out, const uint8_t point[POINT_SIZE])
{
    uint8_t key_id[SHA1_DIGEST_SIZE];
    hash_bytes(HASH_SHA1, point, POINT_SIZE, key_id);

    const size_t start = out->length;
    ADD_LITERAL(out, CRITICAL_CA_WITH_PATH_LENGTH_0 CRITICAL_USAGE_KEY_CERT_SIGN);
    ADD_LITERAL(out, START_OF_SUBJECT_KEY_ID);
    buffer_add(out, key_id, sizeof key_id);
    wrap(out, start, DER_SEQUENCE);
    wrap(out, start, DER_FIELD_3);
}

/* Appends the signature of all that `out` holds. */
static void add_signature(const struct hogweed *hogweed, struct buffer *out,
                          const struct ecc_scalar *key)
{
    uint8_t digest[SHA256_DIGEST_SIZE];
    hash_bytes(HASH_SHA256, out->memory, out->length, digest);

    struct dsa_signature signature;
    hogweed->dsa_signature_init(&signature);
    hogweed->ecdsa_sign(key, NULL, fill_random, sizeof digest, digest, &signature);
    AUTO_BUFFER struct buffer numbers = {0};
    add_number(hogweed, &numbers, DER_INTEGER, signature.r);
    add_number(hogweed, &numbers, DER_INTEGER, signature.s);
    wrap(&numbers, 0, DER_SEQUENCE);
    hogweed->dsa_signature_clear(&signature);

    ADD_LITERAL(out, ECDSA_WITH_SHA256);
    add_bit_string(out, numbers.memory, numbers.length);
}

static struct buffer encode_certificate(const struct hogweed *hogweed, const char *run,
                                        const struct ecc_scalar *key, const uint8_t *point)
{
    struct buffer out = {0};
    ADD_LITERAL(&out, VERSION_3);
    add_serial(&out);
    ADD_LITERAL(&out, ECDSA_WITH_SHA256);
    add_name(&out, run); /* the issuer */
    add_validity(&out);
    add_name(&out, run); /* the subject */
    add_public_key(&out, point);
    add_extensions(&out, point);
    wrap(&out, 0, DER_SEQUENCE);
    add_signature(hogweed, &out, key);
    wrap(&out, 0, DER_SEQUENCE);
    return out;
}

static struct buffer encode_key(const struct hogweed *hogweed, const struct ecc_scalar *key,
                                const uint8_t *point)
{
    struct buffer out = buffer_for_secret(MAX_KEY_SIZE);
    ADD_LITERAL(&out, KEY_VERSION_1);
    mpz_t number;
    hogweed->mpz_init(number);
    hogweed->ecc_scalar_get(key, number);
    add_number(hogweed, &out, DER_OCTET_STRING, number);
    hogweed->mpz_clear(number);
    add_element(&out, DER_FIELD_0, OID_P256, sizeof OID_P256 - 1);
    const size_t start = out.length;
    add_bit_string(&out, point, POINT_SIZE);
    wrap(&out, start, DER_FIELD_1);
    wrap(&out, 0, DER_SEQUENCE);
    return out;
}

static void encode_point(const struct hogweed *hogweed, const struct ecc_point *point,
                         uint8_t out[POINT_SIZE])
{
    mpz_t x;
    mpz_t y;
    hogweed->mpz_init(x);
    hogweed->mpz_init(y);
    hogweed->ecc_point_get(point, x, y);
    out[0] = UNCOMPRESSED_POINT;
    hogweed->nettle_mpz_get_str_256(NUMBER_SIZE, out + 1, x);
    hogweed->nettle_mpz_get_str_256(NUMBER_SIZE, out + 1 + NUMBER_SIZE, y);
    hogweed->mpz_clear(x);
    hogweed->mpz_clear(y);
}

bool ca_generate(const char *run, struct ca_der *out, struct error *error)
{
    static const char *const NAMES[] = {HOGWEED_FUNCTIONS(SYMBOL_NAME) NULL};
    struct hogweed hogweed;
    if (!library_load(HOGWEED_FILE, NAMES, &hogweed, error))
        return false;
    struct ecc_point public_key;
    struct ecc_scalar key;
    hogweed.ecc_point_init(&public_key, hogweed.nettle_get_secp_256r1());
    hogweed.ecc_scalar_init(&key, hogweed.nettle_get_secp_256r1());
    hogweed.ecdsa_generate_keypair(&public_key, &key, NULL, fill_random);
    uint8_t point[POINT_SIZE];
    encode_point(&hogweed, &public_key, point);
    out->certificate = encode_certificate(&hogweed, run, &key, point);
    out->key = encode_key(&hogweed, &key, point);
    hogweed.ecc_point_clear(&public_key);
    hogweed.ecc_scalar_clear(&key);
    return true;
}

bool ca_generate_write(const struct ca_der *ca, int fd)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_format(&text, "-----BEGIN CERTIFICATE-----\n");
    for (struct reader rest = buffer_bytes(&ca->certificate); rest.length > 0;) {
        struct reader line;
        reader_take(&rest, rest.length < PEM_LINE_BYTES ? rest.length : PEM_LINE_BYTES, &line);
        base64_append_encoded(&text, line);
        buffer_add(&text, "\n", 1);
    }
    buffer_format(&text, "-----END CERTIFICATE-----\n");
    return write(fd, text.memory, text.length) == (ssize_t)text.length;
}
