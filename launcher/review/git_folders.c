#include "launcher/review/git_folders.h"

bool git_folders_begin(const struct review_start *start, struct error *error)
{
    (void)start;
    (void)error;
    return true;
}

bool git_folders_finish(const struct review_end *end, struct error *error)
{
    (void)end;
    (void)error;
    return true;
}
