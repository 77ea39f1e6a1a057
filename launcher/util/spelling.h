/* Finds the word that someone meant to type. */
#pragma once

#include <stddef.h>

struct spelling {
    const char *typed;
    const char *closest; /* NULL until a candidate is close enough */
    size_t distance;
};

/* Makes `word` the closest candidate if it is near the typed word, and nearer than the others. */
void spelling_consider(struct spelling *spelling, const char *word);
