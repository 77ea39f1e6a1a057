/* Puts the questions of all live runs to the user, on a terminal of their own. */
#pragma once

#include "launcher/util/xdg.h"

/* Goes on until the user leaves. */
bool counter_serve(const struct places *places, struct error *error);
