/* Finds the word that someone meant to type. */
#pragma once

#include <stddef.h>

struct spelling {
    const char *typed;
    const char *closest; /* NULL while none is close */
    size_t distance;
};

void spelling_consider(struct spelling *spelling, const char *word);
