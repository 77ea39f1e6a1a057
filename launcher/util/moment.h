/* Parsers for ages and times that the user types. Each fills an int64_t with milliseconds. */
#pragma once

#include "launcher/util/options.h"

/* A duration with a unit. */
option_parser moment_parse_age;

/* A time, or an age that is counted back from now; the result is since 1970. */
option_parser moment_parse;

/* Likewise, but a time in whole seconds stands for the end of its second. */
option_parser moment_parse_end;
