/*
 * The memory in which connections hold bytes that they cannot pass on yet. Each is bounded, but
 * thousands can stall at once. Past a limit, the one that has been stuck the longest has to go.
 * Those that have never passed anything on are a kind of their own, and the kind that holds more
 * pays. So a flood of unfinished heads does not cost a slow download its place, nor the reverse.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

enum { HOARD_MAX_SIZE = 128 * 1024 * 1024 };

struct holding {
    void *owner;
    size_t size;
    uint64_t progress;
    TAILQ_ENTRY(holding) link;
};

struct hoard {
    struct hoard_kind {
        TAILQ_HEAD(, holding) holdings; /* those with any size, the longest stuck first */
        size_t size;
    } kinds[2]; /* by whether they have made progress */
};

void hoard_init(struct hoard *hoard);

/* `progress` starts at 0, and changes when the owner has passed something on. */
void hoard_update(struct hoard *hoard, struct holding *holding, size_t size, uint64_t progress);

/* The owner that has to go, or NULL while there is room. */
void *hoard_victim(const struct hoard *hoard);
