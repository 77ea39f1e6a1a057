/*
 * What a run loads for TLS inspection before it starts: the secrets and the
 * root certificates. A run that inspects no host does not load the system's roots.
 */
#pragma once

#include "allowlist/policy.h"
#include "launcher/fs/grants.h"
#include "launcher/tools/git_login.h"
#include "proxy/inspect/inspector.h"

enum { TLS_SETUP_MAX_BUNDLE = 8 * 1024 * 1024 };

struct tls_setup {
    struct secrets secrets;
    struct git_logins git_logins; /* those of the secrets that --git-credentials made */
    bool inspects;                /* from the start of the run */
    struct buffer roots;          /* what this machine trusts */
    const char *roots_file;       /* where they came from, if that is a plain PEM file */
    struct buffer extra_roots;    /* --upstream-ca */
    struct strings bundles;       /* the files that both sets of roots came from */
    struct strings programs;      /* the files of secret commands */
    const struct ca *ca;          /* of a gateway's operator, or NULL */
};

/* Fills `out`, which must start as zero. Runs any --secret-command and credential helper. */
bool tls_setup_prepare(const struct grants *grants, const struct policy *policy,
                       struct tls_setup *out, struct error *error);

/* The same for a query: no secret command or helper is run, and the secrets get no values. */
bool tls_setup_preview(const struct grants *grants, const struct policy *policy,
                       struct tls_setup *out, struct error *error);

/* The same for a gateway, which has no secrets, and inspects only if `ca` is not NULL. */
bool tls_setup_prepare_gateway(const struct grants *grants, const struct ca *ca,
                               struct tls_setup *out, struct error *error);

/* Loads the system's roots, which tls_setup_prepare does only for a run that inspects. */
bool tls_setup_load_roots(const struct grants *grants, struct tls_setup *out, struct error *error);

/* The result points into `tls_setup`. */
struct inspector_settings tls_setup_settings(const struct tls_setup *tls_setup);

void tls_setup_free(struct tls_setup *tls_setup);
