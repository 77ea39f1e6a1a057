#include "proxy/io/buffer_budget.h"

void hoard_init(struct hoard *hoard, int64_t grace_ms)
{
    *hoard = (struct hoard){.grace_ms = grace_ms};
    TAILQ_INIT(&hoard->holdings);
}

void hoard_update(struct hoard *hoard, struct holding *holding, size_t size, uint64_t progress,
                  int64_t now_ms)
{
    const bool stays = holding->size > 0 && size > 0 && progress == holding->progress;
    if (holding->size > 0 && !stays)
        TAILQ_REMOVE(&hoard->holdings, holding, link);
    if (size > 0 && !stays) {
        TAILQ_INSERT_TAIL(&hoard->holdings, holding, link);
        holding->stalled_since_ms = now_ms;
    }
    hoard->size = hoard->size - holding->size + size;
    holding->size = size;
    holding->progress = progress;
}

bool hoard_is_exceeded(const struct hoard *hoard)
{
    return hoard->size > HOARD_MAX_SIZE;
}

void *hoard_victim(const struct hoard *hoard, int64_t now_ms)
{
    if (!hoard_is_exceeded(hoard))
        return NULL;
    const struct holding *oldest = TAILQ_FIRST(&hoard->holdings);
    return now_ms - oldest->stalled_since_ms >= hoard->grace_ms ? oldest->owner : NULL;
}
