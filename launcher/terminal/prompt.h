/*
 * A question as the user sees it, and the reading of the answer.
 *
 * A key counts only if it comes alone, after a pause. That tells a person who has read the question
 * from one in mid-sentence, from a paste, and from a terminal that replies to the command.
 */
#pragma once

#include "launcher/terminal/choice.h"

enum { PROMPT_PAUSE_MS = 300, PROMPT_PROGRAM_SIZE = 16 };

struct question {
    struct destination destination;
    char program[PROMPT_PROGRAM_SIZE]; /* only harmless characters; may be empty */
    bool waiting;                      /* else its connections were refused for lack of an answer */
};

/* Starts as zero for each question. */
struct prompt {
    int64_t deaf_until_ms;
    enum choice selected; /* and waiting for Enter */
};

/* Returns the text, with CR LF at the end of each line. */
char *prompt_text(const struct question *question);

/* Takes one read from the terminal, `age_ms` after the question appeared. */
enum choice prompt_take(struct prompt *prompt, struct reader keys, int64_t age_ms);

/* A line that tells how the latest input was taken, if that was no answer. */
const char *prompt_hint(const struct prompt *prompt);
