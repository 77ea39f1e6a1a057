/* A set of hosts with their ports, for the hosts of a secret and for NO_PROXY. */
#pragma once

#include "allowlist/host.h"

struct host_set;

struct host_set *host_set_new(void);

/*
 * Adds hosts written as in a rule. Unlike in an allow rule, a host with no port matches every port.
 */
bool host_set_add(struct host_set *set, struct reader text, struct error *error);

/* A port of 0 asks whether the host is in the set on any port. */
bool host_set_contains(const struct host_set *set, const struct destination *destination);

/* `name` is an entry's name or domain, or NULL for an address, a range or `*`. */
typedef void host_set_visitor(const char *name, void *context);

void host_set_each(const struct host_set *set, host_set_visitor *visit, void *context);

/* `set` may be NULL. */
void host_set_free(struct host_set *set);
