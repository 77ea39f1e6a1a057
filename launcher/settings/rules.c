/* The EVP interface would load a provider first, which takes longer than the rest of our start. */
#define OPENSSL_SUPPRESS_DEPRECATED

#include "launcher/settings/rules.h"

#include "allowlist/file.h"

#include <openssl/sha.h>
#include <sys/stat.h>

static bool add_user_list(struct policy *policy, const struct settings *settings,
                          const struct places *places, struct error *error)
{
    const char *path = settings->allowlist ? settings->allowlist : places->allowlist;
    struct stat status;
    if (!settings->allowlist && lstat(path, &status) < 0 && errno == ENOENT)
        return file_add_text(policy, reader_of("@default"), "default", error);
    AUTO_BUFFER struct buffer text = {0};
    return file_read(path, &text, error) && file_add_text(policy, buffer_bytes(&text), path, error);
}

static bool add_options(struct policy *policy, const struct strings *texts, bool deny,
                        struct error *error)
{
    const char *option = deny ? "--deny" : "--allow";
    for (size_t i = 0; i < texts->count; i++) {
        struct rule rule;
        bool valid = rule_parse(reader_of(texts->items[i]), deny, &rule, error);
        if (valid && rule.kind == RULE_BLANK)
            valid = error_set(error, "there is no rule in it");
        if (!valid || !policy_add(policy, &rule, option, (unsigned)i + 1, error)) {
            error_prefix(error, "%s '%s': ", option, texts->items[i]);
            return false;
        }
    }
    return true;
}

struct policy *rules_load(const struct settings *settings, const struct places *places,
                          struct error *error)
{
    struct policy *policy = policy_new();
    if (add_user_list(policy, settings, places, error) &&
        add_options(policy, &settings->allow, false, error) &&
        add_options(policy, &settings->deny, true, error))
        return policy;
    policy_free(policy);
    return NULL;
}

void rules_hash(const struct policy *policy, char out[RULES_HASH_SIZE])
{
    SHA256_CTX hash;
    SHA256_Init(&hash);
    for (size_t i = 0; i < policy_count(policy); i++) {
        char text[RULE_TEXT_SIZE];
        rule_format(policy_rule(policy, i), text);
        SHA256_Update(&hash, text, strlen(text));
        SHA256_Update(&hash, "\n", 1);
    }
    unsigned char digest[SHA256_DIGEST_LENGTH];
    SHA256_Final(digest, &hash);
    char *end = stpcpy(out, "sha256:");
    for (size_t i = 0; i < sizeof digest; i++)
        end += sprintf(end, "%02x", digest[i]);
}
