/*
 * Rules sit in one array and are chained from a hash table by their name or range. A name is
 * matched by looking up each of its suffixes, an address by looking up each prefix length in use.
 */
#include "allowlist/policy.h"

#include "allowlist/preset.h"
#include "common/memory.h"

enum { MAX_PREFIX = 128, MIN_BUCKETS = 64 };

/* An index into the array, counted from 1 so that 0 can end a chain. */
typedef uint32_t entry_number;

struct entry {
    struct rule rule;
    uint32_t hash;
    entry_number next;
};

struct policy {
    struct entry *entries;
    size_t count;
    entry_number *buckets;
    size_t bucket_count;
    bool prefix_used[MAX_PREFIX + 1];
    bool inspects;
    struct strings sources;
    struct policy **bounds;
    size_t bound_count;
};

/* FNV-1a. The keys come from the user, so the sandbox cannot choose them to collide. */
static uint32_t hash_bytes(const void *bytes, size_t length)
{
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * 16777619U;
    return hash ^ hash >> 16;
}

static uint32_t hash_name(const char *name)
{
    return hash_bytes(name, strlen(name));
}

static uint32_t hash_range(const struct address_range *range)
{
    return hash_bytes(range->base.bytes, sizeof range->base.bytes) + range->prefix;
}

static uint32_t hash_rule(const struct rule *rule)
{
    if (rule->kind == RULE_RANGE)
        return hash_range(&rule->range);
    return hash_name(rule->name ? rule->name : "");
}

static void link_entry(struct policy *policy, size_t index)
{
    entry_number *bucket = &policy->buckets[policy->entries[index].hash % policy->bucket_count];
    policy->entries[index].next = *bucket;
    *bucket = (entry_number)index + 1;
}

static void rehash(struct policy *policy, size_t bucket_count)
{
    free(policy->buckets);
    policy->buckets = memory_zeroed(bucket_count * sizeof *policy->buckets);
    policy->bucket_count = bucket_count;
    for (size_t i = 0; i < policy->count; i++)
        link_entry(policy, i);
}

struct policy *policy_new(void)
{
    struct policy *policy = memory_zeroed(sizeof *policy);
    rehash(policy, MIN_BUCKETS);
    return policy;
}

void policy_free(struct policy *policy)
{
    if (!policy)
        return;
    for (size_t i = 0; i < policy->count; i++)
        rule_free(&policy->entries[i].rule);
    for (size_t i = 0; i < policy->bound_count; i++)
        policy_free(policy->bounds[i]);
    free(policy->bounds);
    memory_strings_free(&policy->sources);
    free(policy->entries);
    free(policy->buckets);
    free(policy);
}

void policy_auto_free(struct policy *const *policy)
{
    policy_free(*policy);
}

static const char *intern_source(struct policy *policy, const char *source)
{
    struct strings *sources = &policy->sources;
    for (size_t i = sources->count; i > 0; i--) {
        if (strcmp(sources->items[i - 1], source) == 0)
            return sources->items[i - 1];
    }
    memory_strings_add(sources, source);
    return sources->items[sources->count - 1];
}

static bool add_preset(struct policy *policy, const struct rule *preset_rule, struct error *error)
{
    AUTO_FREE char *source = memory_format("@%s", preset_rule->name);
    struct reader text = reader_of(preset_find(reader_of(preset_rule->name), NULL)->text);
    for (unsigned line = 1; text.length > 0; line++) {
        struct rule rule;
        if (!rule_parse(reader_item(&text, '\n'), preset_rule->deny, &rule, error))
            return false;
        rule.read_only |= preset_rule->read_only && !rule.deny;
        if (!policy_add(policy, &rule, source, line, error))
            return false;
    }
    return true;
}

bool policy_add(struct policy *policy, struct rule *rule, const char *source, unsigned line,
                struct error *error)
{
    AUTO_RULE struct rule taken = rule_take(rule);
    if (taken.kind == RULE_BLANK)
        return true;
    if (taken.kind == RULE_PRESET)
        return add_preset(policy, &taken, error);
    if (policy->count == POLICY_MAX_RULES)
        return error_set(error, "more than %d rules", POLICY_MAX_RULES);

    policy->inspects |= rule_inspects(&taken);
    struct entry entry = {.hash = hash_rule(&taken)};
    entry.rule = rule_take(&taken);
    entry.rule.source = intern_source(policy, source);
    entry.rule.line = line;
    if (taken.kind == RULE_RANGE)
        policy->prefix_used[taken.range.prefix] = true;
    MEMORY_APPEND(policy->entries, policy->count, entry);
    link_entry(policy, policy->count - 1);
    if (policy->count > policy->bucket_count)
        rehash(policy, 4 * policy->bucket_count);
    return true;
}

struct policy *policy_add_bound(struct policy *policy)
{
    policy->bounds = memory_grow(policy->bounds, policy->bound_count, sizeof(struct policy *));
    policy->bounds[policy->bound_count] = policy_new();
    return policy->bounds[policy->bound_count++];
}

size_t policy_bound_count(const struct policy *policy)
{
    return policy->bound_count;
}

const struct policy *policy_bound(const struct policy *policy, size_t index)
{
    return policy->bounds[index];
}

bool policy_inspects(const struct policy *policy)
{
    for (size_t i = 0; i < policy->bound_count; i++) {
        if (policy->bounds[i]->inspects)
            return true;
    }
    return policy->inspects;
}

const struct rule *policy_first_inspecting(const struct policy *policy)
{
    for (size_t i = 0; policy_inspects(policy) && i < policy_count(policy); i++) {
        if (rule_inspects(policy_rule(policy, i)))
            return policy_rule(policy, i);
    }
    return NULL;
}

size_t policy_count(const struct policy *policy)
{
    return policy->count;
}

const struct rule *policy_rule(const struct policy *policy, size_t index)
{
    return &policy->entries[index].rule;
}

/* Returns the first entry with this hash in the chain that starts at `number`, or NULL. */
static const struct entry *find_in_chain(const struct policy *policy, entry_number number,
                                         uint32_t hash)
{
    while (number && policy->entries[number - 1].hash != hash)
        number = policy->entries[number - 1].next;
    return number ? &policy->entries[number - 1] : NULL;
}

static const struct entry *first_entry(const struct policy *policy, uint32_t hash)
{
    return find_in_chain(policy, policy->buckets[hash % policy->bucket_count], hash);
}

/* Returns the next entry with the same hash as `previous`, or NULL. */
static const struct entry *next_entry(const struct policy *policy, const struct entry *previous)
{
    return find_in_chain(policy, previous->next, previous->hash);
}

bool policy_contains(const struct policy *policy, const struct rule *rule)
{
    const uint32_t hash = hash_rule(rule);
    for (const struct entry *entry = first_entry(policy, hash); entry;
         entry = next_entry(policy, entry)) {
        if (rule_equal(&entry->rule, rule))
            return true;
    }
    return false;
}

void policy_visit_name(const struct policy *policy, const char *name, policy_visitor *visit,
                       void *context)
{
    for (const char *suffix = name; suffix;) {
        const enum rule_kind excluded_kind = suffix == name ? RULE_SUBDOMAINS : RULE_NAME;
        const uint32_t hash = hash_name(suffix);
        for (const struct entry *entry = first_entry(policy, hash); entry;
             entry = next_entry(policy, entry)) {
            const struct rule *rule = &entry->rule;
            if (rule->name && rule->kind != excluded_kind && strcmp(rule->name, suffix) == 0)
                visit(rule, context);
        }
        const char *dot = strchr(suffix, '.');
        suffix = dot ? dot + 1 : NULL;
    }
    policy_visit_any(policy, visit, context);
}

void policy_visit_address(const struct policy *policy, const struct address *address,
                          policy_visitor *visit, void *context)
{
    for (unsigned prefix = address_bits(address) + 1; prefix-- > 0;) {
        if (!policy->prefix_used[prefix])
            continue;
        const struct address_range range = address_range_around(address, prefix);
        const uint32_t hash = hash_range(&range);
        for (const struct entry *entry = first_entry(policy, hash); entry;
             entry = next_entry(policy, entry)) {
            const struct rule *rule = &entry->rule;
            if (rule->kind == RULE_RANGE && rule->range.prefix == prefix &&
                address_equal(&rule->range.base, &range.base))
                visit(rule, context);
        }
    }
}

void policy_visit_any(const struct policy *policy, policy_visitor *visit, void *context)
{
    const uint32_t hash = hash_name("");
    for (const struct entry *entry = first_entry(policy, hash); entry;
         entry = next_entry(policy, entry)) {
        if (entry->rule.kind == RULE_ANY)
            visit(&entry->rule, context);
    }
}
