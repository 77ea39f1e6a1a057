/* The hosts that a run's CA may issue certificates for. The set is fixed when the run starts. */
#pragma once

#include "allowlist/policy.h"
#include "common/memory.h"
#include "proxy/inspect/secrets.h"

/* With more names than this, the CA is valid for any host. */
enum { CA_SCOPE_MAX_NAMES = 100 };

struct ca_scope {
    bool any;
    struct strings domains; /* each includes its subdomains, as in X.509 */
};

/* Collects the hosts of the rules that need inspection, and the hosts of the secrets. */
struct ca_scope ca_scope_of(const struct policy *policy, const struct secrets *secrets);

/* Tells whether the run inspects nothing. */
bool ca_scope_is_empty(const struct ca_scope *scope);

bool ca_scope_has_host(const struct ca_scope *scope, const struct host *host);

/* Returns the first rule that needs inspection of a host outside the scope, or NULL. */
const struct rule *ca_scope_find_uncovered(const struct ca_scope *scope,
                                           const struct policy *policy);

void ca_scope_free(struct ca_scope *scope);
