/* Finds the word that someone meant to type. */
#pragma once

#include <stddef.h>

struct guess {
    const char *typed;
    const char *closest; /* NULL while none is close */
    size_t distance;
};

void guess_consider(struct guess *guess, const char *word);
