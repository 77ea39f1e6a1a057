#include "launcher/review/protect.h"

bool protect_begin(const struct review_start *start, struct error *error)
{
    (void)start;
    (void)error;
    return true;
}

bool protect_finish(const struct review_end *end, struct error *error)
{
    (void)end;
    (void)error;
    return true;
}
