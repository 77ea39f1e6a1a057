#include "launcher/review/git_settings.h"

bool git_settings_begin(const struct review_start *start, struct error *error)
{
    (void)start;
    (void)error;
    return true;
}

bool git_settings_finish(const struct review_end *end, struct error *error)
{
    (void)end;
    (void)error;
    return true;
}
