/*
 * An egress is one attempt to reach a destination, from any front end. Its steps:
 *
 *   check the name -> ask, if no rule covers it -> resolve -> check each address -> log -> dial
 *
 * Until it dials, an egress that had to wait starts again from the first step, so the current rules
 * always decide. An open egress is checked again whenever the rules change.
 */
#pragma once

#include "allowlist/requests/match.h"
#include "proxy/gate/gate.h"
#include "proxy/gate/happy_eyeballs.h"

enum egress_state {
    EGRESS_UNUSED,
    EGRESS_CHECKING,
    EGRESS_DIALING,
    EGRESS_OPEN,
    EGRESS_REFUSED,
    EGRESS_FAILED, /* allowed, but unreachable */
};

struct egress {
    struct gate *gate;
    struct waiter waiter;
    struct ask_waiter ask_waiter;
    const char *client;  /* the client's address, on a shared port */
    const char *program; /* that made the connection, if that is known */
    enum egress_state state;
    enum via via;
    uint64_t id;
    struct destination destination; /* if invalid, the escaped text that came instead */
    struct host
        requested; /* what the client named, which may be an address that stands for a name */
    enum reason reason;
    enum address_class address_class;
    unsigned generation;  /* of the policy at the latest check */
    bool allowed_by_rule; /* at the latest check */
    bool raw;             /* a rule lets the port carry any protocol */
    bool needs_raw;       /* the traffic so far is allowed only with `raw` */
    bool uninspected;     /* relayed unparsed, as no rule needed inspection */
    bool tls_verified;    /* the proxy speaks TLS to the server, and has verified it */
    bool upstream;        /* the connection goes to the upstream proxy */
    bool is_loopback;     /* the destination is inside the sandbox, so no rule or secret applies */
    bool logged;          /* logged as allowed, so a close record must follow */
    bool has_address;
    struct address address;
    int64_t started_ms;
    struct happy_eyeballs *dial;
    int dial_error;
    const char *failure;
    char *sni;
    LIST_HEAD(, pending_request) requests; /* in progress; request.c keeps this list */
};

/* The reason why new rules end an open egress. */
struct revocation {
    struct decision decision;
    bool by_sni; /* the name in the ClientHello is the cause */
};

/* `wake` is the client's event, which is activated when egress_advance should be called again. */
void egress_init(struct egress *egress, struct gate *gate, struct event *wake);

/*
 * Begins an egress. An address from the sandbox's DNS is replaced with its name, and a fake IP is
 * refused if unassigned. `claimed` is the client's SNI or Host if that was read, and otherwise
 * empty.
 */
void egress_begin(struct egress *egress, enum via via, const struct destination *destination,
                  struct reader claimed);

/* Begins an egress for a forwarded port of the host's loopback. The rules are not consulted. */
void egress_begin_forward(struct egress *egress, enum via via, uint16_t port);

/* Logs an established connection to a published port. Returns whether it may continue. */
bool egress_admit_inbound(struct egress *egress);

/* Begins and refuses an egress that has no valid destination. `text` is logged as the host. */
void egress_reject(struct egress *egress, enum via via, enum reason reason, struct reader text);

/* Runs every step that need not wait. Returns the connected socket on opening, otherwise -1. */
int egress_advance(struct egress *egress);

/* Tells whether the rules have changed since an open egress was last checked. */
bool egress_is_stale(const struct egress *egress);

/* Checks a stale egress against the new rules. On a refusal, fills `out` and returns false. */
bool egress_recheck(struct egress *egress, struct revocation *out);

/* Refuses an open egress, and logs the revocation. */
void egress_revoke(struct egress *egress, const struct revocation *revocation);

/*
 * Checks the name that a ClientHello or a request gives for an open egress. If the name is another
 * host's, refuses the egress with `mismatch`. Returns whether the egress may continue.
 */
bool egress_check_name(struct egress *egress, struct reader claimed, enum reason mismatch);

/* Returns the target for matching an open egress's requests against the rules. */
struct match_target egress_match_target(const struct egress *egress);

/* Tells whether a rule requires each request to be inspected. */
bool egress_must_inspect(const struct egress *egress);

/* Refuses an egress, and logs the reason. */
void egress_refuse(struct egress *egress, enum reason reason);

/* Writes the close record if the egress was logged as allowed, and resets the egress for reuse. */
void egress_end(struct egress *egress, uint64_t sent, uint64_t received, const char *error);
