/* What a run tells `sbx-net` inside it. This code runs in a responder, on its copy of the run. */
#pragma once

#include "launcher/run/run.h"

struct inside_answers inside_answers_of(struct run *run);
