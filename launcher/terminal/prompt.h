/*
 * The approval prompt: the text of a question, and the keys that answer it.
 *
 * A key counts only if it comes alone, after a pause. This rule tells a person who has read the
 * question from one in mid-sentence, from a paste, and from a terminal's reply to the command.
 */
#pragma once

#include "allowlist/decision.h"
#include "common/buffer.h"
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
    /* The rest are offered only under `strict`. */
    CHOICE_READ_ONLY_RUN,
    CHOICE_READ_ONLY_PROJECT,
    CHOICE_READ_ONLY_ALWAYS,
    CHOICE_COUNT
};

struct choice_spec {
    const char *name; /* in the log, and on the control socket */
    const char *label;
    enum reason reason;
    enum answer_scope scope;
    char key;
    const char *confirmation; /* the hint for a choice that is saved, and so needs Enter */
};

extern const struct choice_spec CHOICES[CHOICE_COUNT];

static inline bool choice_is_read_only(enum choice choice)
{
    return choice >= CHOICE_READ_ONLY_RUN;
}

/* Returns CHOICE_NONE if there is no such choice. */
enum choice choice_named(const char *name);

enum { PROMPT_PAUSE_MS = 300, PROMPT_PROGRAM_SIZE = 16 };

struct question {
    struct destination destination;
    char program[PROMPT_PROGRAM_SIZE]; /* only harmless characters; may be empty */
    bool waiting;                      /* false once its connections were refused, unanswered */
    bool offers_read_only;
    uint64_t workers; /* a bit for each worker of the proxy that waits for the answer */
};

/* The state of the input. For each question, the caller sets the flags and zeroes the rest. */
struct prompt {
    bool offers_read_only;
    bool is_yes_or_no;       /* the choices are run, decline, stop and cancel */
    int64_t ignore_until_ms; /* keys are ignored until the question has this age */
    enum choice selected;    /* the choice that is waiting for Enter */
};

/* Appends a line for each way in which the name could mislead. */
void prompt_add_warnings(struct buffer *text, const struct host *host);

/* Returns the text, with CR LF at the end of each line. */
char *prompt_text(const struct question *question);

/*
 * Handles one read from the terminal, `age_ms` after the question appeared. Returns the answer, or
 * CHOICE_NONE if there is none yet.
 */
enum choice prompt_handle_input(struct prompt *prompt, struct reader keys, int64_t age_ms);

/* Returns the line to show after input that did not answer the question. */
const char *prompt_hint(const struct prompt *prompt);
