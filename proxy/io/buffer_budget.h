/*
 * A budget for the memory in which connections hold bytes. Each connection's buffers are bounded,
 * but thousands can fill them at once. Past the budget, the connection that has made no progress
 * for the longest time is reset, unless that time is still within the budget's grace period.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

enum { HOARD_MAX_SIZE = 64 * 1024 * 1024 };

struct holding {
    void *owner;
    size_t size;
    uint64_t progress;
    int64_t stalled_since_ms;
    TAILQ_ENTRY(holding) link;
};

struct hoard {
    TAILQ_HEAD(, holding) holdings; /* those with any size, the longest stalled first */
    size_t size;
    int64_t grace_ms;
};

void hoard_init(struct hoard *hoard, int64_t grace_ms);

/* `progress` is any number that changes when the owner has passed something on. */
void hoard_update(struct hoard *hoard, struct holding *holding, size_t size, uint64_t progress,
                  int64_t now_ms);

bool hoard_is_exceeded(const struct hoard *hoard);

/* The owner that has to be reset, or NULL. */
void *hoard_victim(const struct hoard *hoard, int64_t now_ms);
