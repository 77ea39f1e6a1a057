/* All that a run gathers for inspection before it starts. One that inspects nothing gathers
 * nothing. */
#pragma once

#include "launcher/fs/grants.h"
#include "proxy/inspect/inspector.h"

enum { INSPECTING_MAX_BUNDLE = 8 * 1024 * 1024 };

struct inspecting {
    struct secrets secrets;
    struct scope scope;
    struct buffer roots;       /* what this machine trusts */
    struct buffer extra_roots; /* --upstream-ca */
    struct strings bundles;    /* the files that those came from */
    struct strings programs;   /* the files of secret commands */
};

bool inspecting_prepare(const struct grants *grants, const struct policy *policy,
                        struct inspecting *out, struct error *error);

/* The same for a query: no secret command is run, and the secrets get no values. */
bool inspecting_preview(const struct grants *grants, const struct policy *policy,
                        struct inspecting *out, struct error *error);

/* It points into `inspecting`. */
struct inspector_settings inspecting_settings(const struct inspecting *inspecting);

void inspecting_free(struct inspecting *inspecting);
