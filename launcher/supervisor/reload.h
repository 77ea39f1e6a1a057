/* Keeps a live run's rules in step with the allowlist files. */
#pragma once

#include "launcher/config/ruleset.h"
#include "launcher/fs/grants.h"
#include "launcher/supervisor/proxy_process.h"
#include "launcher/terminal/terminal.h"

/* Closing an inotify descriptor takes longer than a whole short run, so the files are polled. */
enum { RELOAD_INTERVAL_MS = 250 };

struct reload {
    struct ruleset *rules;
    const struct grants *grants;
    const struct audit *audit;
    const struct proxy_process *proxy;
    struct terminal *terminal; /* or NULL */
    const struct ca_scope *scope;
};

enum reload_mode {
    RELOAD_WHEN_STABLE, /* a change counts at the second look; in full if that finds the same */
    RELOAD_IMMEDIATELY,
};

/* Looks at the files, and hands the proxy any new rules. Returns whether there were any. */
bool reload_poll(const struct reload *reload, enum reload_mode mode);
