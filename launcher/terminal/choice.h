/* The ways in which a question can end. */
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
