/* Runs a user's program outside the sandbox. The sandboxed command must not influence it. */
#pragma once

#include "launcher/fs/grants.h"

struct subprocess {
    const char *option;   /* the option that names the program, for error messages */
    struct strings words; /* the command line; empty if no program is set */
    struct strings files; /* the words that name files, which the command must not change */
    bool discard_stderr;  /* stderr goes to /dev/null */
    bool outlives_run;
    int extra_fd;      /* stays open too, unless it is 0 */
    char *search_path; /* PATH without the folders that the command can write */
};

#define AUTO_SUBPROCESS __attribute__((cleanup(subprocess_free)))

/* Finds an executable as a shell would. Returns NULL if there is none. */
char *subprocess_locate(const char *search_path, const char *name);

/* Splits `text` into words, and resolves now the program and any files that the words name. */
bool subprocess_prepare(const char *option, const char *text, const struct grants *grants,
                        struct subprocess *out, struct error *error);

/* Executes the program in place of this process, in /, with only the standard streams open. */
_Noreturn void subprocess_exec(const struct subprocess *program);

/* Like subprocess_exec(), with /dev/null as stdin and `output` as stdout. */
_Noreturn void subprocess_exec_to(const struct subprocess *program, int output);

/* Runs the program to its end. Fails unless it succeeds with at most `limit` bytes of output. */
bool subprocess_collect(const struct subprocess *program, size_t limit, struct buffer *output);

void subprocess_free(struct subprocess *program);
