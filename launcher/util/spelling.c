#include "launcher/util/spelling.h"

#include <ctype.h>
#include <string.h>

enum { MAX_TYPING_ERRORS = 3, MAX_WORD = 64 };

/* The Levenshtein distance. */
static size_t distance(const char *a, const char *b)
{
    size_t row[MAX_WORD + 1];
    const size_t length = strnlen(b, MAX_WORD);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            const size_t replaced = diagonal + (tolower((unsigned char)*a) != b[j - 1]);
            diagonal = row[j];
            const size_t shifted = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            row[j] = replaced < shifted ? replaced : shifted;
        }
    }
    return row[length];
}

void spelling_consider(struct spelling *spelling, const char *word)
{
    const size_t errors = distance(spelling->typed, word);
    if (errors <= MAX_TYPING_ERRORS && errors < strlen(word) &&
        (!spelling->closest || errors < spelling->distance)) {
        spelling->closest = word;
        spelling->distance = errors;
    }
}
