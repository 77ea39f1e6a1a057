/* Reloads the rules of a live run when an allowlist file changes. */
#pragma once

#include "launcher/config/ruleset.h"
#include "launcher/fs/grants.h"
#include "launcher/supervisor/late_inspection.h"
#include "launcher/terminal/terminal.h"
#include "launcher/util/path_watch.h"

/* How often the files are polled while they change, or if they cannot be watched. */
enum { RELOAD_INTERVAL_MS = 250 };

struct reload {
    struct ruleset *rules;
    const struct grants *grants;
    const struct audit *audit;
    const struct proxy_process *proxy;
    struct terminal *terminal; /* or NULL */
    struct late_inspection *late_inspection;
};

enum reload_mode {
    /* A change applies at the second poll: in full if the file is then unchanged, else in part. */
    RELOAD_WHEN_STABLE,
    RELOAD_IMMEDIATELY,
};

/* Checks the files, and sends the proxy any new rules. Returns whether there were any. */
bool reload_poll(const struct reload *reload, enum reload_mode mode);

/*
 * Watches the files, after a poll. Returns true if no further poll is needed until `watch` reports
 * a change.
 */
bool reload_watch(const struct reload *reload, struct path_watch *watch);

/* Adds an allow rule that is in no file and lasts until the run ends, and sends it to the proxy. */
bool reload_add_rule(const struct reload *reload, const char *rule, struct error *error);
