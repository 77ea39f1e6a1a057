#include "proxy/stream/hoard.h"

#include <stdbool.h>

void hoard_init(struct hoard *hoard)
{
    TAILQ_INIT(&hoard->holdings);
    hoard->size = 0;
}

void hoard_update(struct hoard *hoard, struct holding *holding, size_t size, uint64_t progress)
{
    const bool stays = holding->size > 0 && size > 0 && progress == holding->progress;
    if (holding->size > 0 && !stays)
        TAILQ_REMOVE(&hoard->holdings, holding, link);
    if (size > 0 && !stays)
        TAILQ_INSERT_TAIL(&hoard->holdings, holding, link);
    hoard->size += size - holding->size;
    holding->size = size;
    holding->progress = progress;
}

void *hoard_victim(const struct hoard *hoard)
{
    return hoard->size > HOARD_MAX_SIZE ? TAILQ_FIRST(&hoard->holdings)->owner : NULL;
}
