/* Shows the user a change to a protected file, and reads the answer. */
#pragma once

#include "launcher/review/protect_files.h"

enum protect_answer { ANSWER_KEEP, ANSWER_PUT_BACK, ANSWER_INTERRUPTED };

/*
 * Prints the difference between two versions, of which either may be NULL, as escaped text. Prints
 * at most `*lines_left` lines, and lowers that number. Says so if anything is left out.
 */
void protect_prompt_show(const struct protect_file *before, const struct protect_file *now,
                         size_t *lines_left);

/* Asks whether to keep what was shown. The terminating signals must be blocked. */
enum protect_answer protect_prompt_ask(void);
