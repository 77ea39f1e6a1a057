#include "proxy/wire/lfs.h"

#include "common/memory.h"

#include <jansson.h>

/* Go's JSON readers ignore letter case, so another key could be taken for "operation". */
static bool has_only_known_keys(const json_t *batch)
{
    static const char *const KEYS[] = {"operation", "objects", "transfers", "ref", "hash_algo"};
    size_t known = 0;
    for (size_t i = 0; i < COUNT_OF(KEYS); i++)
        known += json_object_get(batch, KEYS[i]) != NULL;
    return known == json_object_size(batch);
}

bool lfs_read_batch(struct reader body, bool *uploads)
{
    if (body.length > LFS_MAX_BATCH)
        return false;
    json_auto_t *batch = json_loadb(body.data, body.length, JSON_REJECT_DUPLICATES, NULL);
    const char *operation = json_string_value(json_object_get(batch, "operation"));
    if (!operation || !has_only_known_keys(batch))
        return false;
    *uploads = strcmp(operation, "upload") == 0;
    return *uploads || strcmp(operation, "download") == 0;
}
