/*
 * A question as the user sees it, and the reading of the answer.
 *
 * A key counts only if it comes alone, after a pause. That tells a person who has read the question
 * from one in mid-sentence, from a paste, and from a terminal that replies to the command.
 */
#pragma once

#include "allowlist/decision.h"
#include "common/message.h"

enum choice {
    CHOICE_NONE,
    CHOICE_ONCE,
    CHOICE_RUN,
    CHOICE_DECLINE,
    CHOICE_PROJECT,
    CHOICE_ALWAYS,
    CHOICE_NEVER,
    CHOICE_STOP,
    CHOICE_CANCEL,
    CHOICE_TIMEOUT,
    CHOICE_COUNT
};

struct choice_spec {
    const char *name; /* in the log, and on the control socket */
    const char *label;
    enum reason reason;
    enum answer_scope scope;
    char key;
    const char *confirmation; /* for one that is saved, and therefore needs Enter */
};

extern const struct choice_spec CHOICES[CHOICE_COUNT];

/* These return CHOICE_NONE if there is no such choice. */
enum choice choice_for_key(char key);
enum choice choice_named(const char *name);

enum { PROMPT_PAUSE_MS = 300, PROMPT_PROGRAM_SIZE = 16 };

struct question {
    struct destination destination;
    char program[PROMPT_PROGRAM_SIZE]; /* only harmless characters; may be empty */
    bool waiting;                      /* else its connections were refused for lack of an answer */
};

/* Starts as zero for each question. */
struct prompt {
    int64_t ignore_until_ms;
    enum choice selected; /* and waiting for Enter */
};

/* Returns the text, with CR LF at the end of each line. */
char *prompt_text(const struct question *question);

/* Takes one read from the terminal, `age_ms` after the question appeared. */
enum choice prompt_take(struct prompt *prompt, struct reader keys, int64_t age_ms);

/* A line that tells how the latest input was taken, if that was no answer. */
const char *prompt_hint(const struct prompt *prompt);
