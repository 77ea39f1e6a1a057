/* The --approval-command: a program outside the sandbox that answers in the user's place. */
#pragma once

#include "launcher/approval/prompt.h"
#include "launcher/view/grants.h"

struct delegate {
    struct strings words; /* empty if there is none */
    struct strings files; /* those among them that are files, which the command must not change */
    char *search_path;    /* PATH without the folders that the command can write */
    pid_t pid;            /* while it runs */
};

/* Splits the text into words as a shell would, and settles now which files those mean. */
bool delegate_prepare(const char *text, const struct grants *grants, struct delegate *out,
                      struct error *error);

/* Starts it, and returns a descriptor that becomes readable when it has ended, or -1. */
int delegate_start(struct delegate *delegate, const struct question *question, const char *run);

/* Waits for it, after killing it if asked, and returns its wait status. */
int delegate_reap(struct delegate *delegate, bool kill_first);

void delegate_free(struct delegate *delegate);
