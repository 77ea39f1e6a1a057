/* The hosts that a run's certificate authority may vouch for. They are settled when it starts. */
#pragma once

#include "common/memory.h"
#include "proxy/inspect/secrets.h"

/* With more names than this, the authority is for any host. */
enum { SCOPE_MAX_NAMES = 100 };

struct scope {
    bool any;
    struct strings domains; /* each with the names under it, as in X.509 */
};

struct scope scope_of(const struct policy *policy, const struct secrets *secrets);

/* Tells whether the run inspects nothing. */
bool scope_is_empty(const struct scope *scope);

bool scope_has_host(const struct scope *scope, const struct host *host);

/* The first rule that needs inspection of a host outside the scope, or NULL. */
const struct rule *scope_find_stranger(const struct scope *scope, const struct policy *policy);

void scope_free(struct scope *scope);
