#include "proxy/stream/hoard.h"

#include <stdbool.h>

void hoard_init(struct hoard *hoard)
{
    *hoard = (struct hoard){0};
    TAILQ_INIT(&hoard->kinds[false].holdings);
    TAILQ_INIT(&hoard->kinds[true].holdings);
}

void hoard_update(struct hoard *hoard, struct holding *holding, size_t size, uint64_t progress)
{
    struct hoard_kind *before = &hoard->kinds[holding->progress > 0];
    struct hoard_kind *after = &hoard->kinds[progress > 0];
    const bool stays = holding->size > 0 && size > 0 && progress == holding->progress;
    if (holding->size > 0 && !stays)
        TAILQ_REMOVE(&before->holdings, holding, link);
    if (size > 0 && !stays)
        TAILQ_INSERT_TAIL(&after->holdings, holding, link);
    before->size -= holding->size;
    after->size += size;
    holding->size = size;
    holding->progress = progress;
}

void *hoard_victim(const struct hoard *hoard)
{
    const struct hoard_kind *kinds = hoard->kinds;
    if (kinds[false].size + kinds[true].size <= HOARD_MAX_SIZE)
        return NULL;
    return TAILQ_FIRST(&kinds[kinds[true].size > kinds[false].size].holdings)->owner;
}
