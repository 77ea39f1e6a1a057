/*
 * Starts inspection in a run that began without it, when a rule first needs it.
 *
 * A TLS helper makes the CA, and speaks TLS for the proxy. When its certificate arrives, init
 * mounts bundles that include it over those that the sandbox has. Until then the run pays for none
 * of this.
 */
#pragma once

#include "launcher/backend/backend.h"
#include "launcher/supervisor/proxy_process.h"
#include "launcher/terminal/terminal.h"

struct late_inspection {
    bool is_settled; /* the run inspects, or has said that it cannot */
    struct event_base *base;
    const struct sandbox *sandbox; /* NULL if no file can be added to it */
    struct mount_plan *plan;
    const struct proxy_process *proxy;
    struct terminal *terminal; /* or NULL */
    const char *run;
    struct tls_helper_process helper;
    struct event *certificate_event;
};

/* Starts inspection if `policy` is the first to need it. Call this before the proxy gets `policy`.
 */
void late_inspection_update(struct late_inspection *late, const struct policy *policy);

/* Tells the user how init's mounts went. `error` is an errno, or 0. */
void late_inspection_report(const struct late_inspection *late, int error);

/* Stops the helper. Call this after the proxy has finished. */
void late_inspection_end(struct late_inspection *late);
