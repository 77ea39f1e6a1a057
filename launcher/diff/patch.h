/* Prints the changed files as a unified diff in git's format. */
#pragma once

#include "launcher/diff/report.h"

struct patch_style {
    bool is_terminal;
    bool has_colour;
    bool encodes_binary; /* what cannot be printed as it is becomes a binary patch */
};

/* What the patch could not show exactly, in numbers of files. */
struct patch_gaps {
    uint64_t escaped;
    uint64_t too_large;
};

/* Stops early, with success, if stdout can no longer be written. */
bool patch_print(const struct report *report, struct patch_style style, struct patch_gaps *gaps,
                 struct error *error);
