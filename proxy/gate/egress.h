/*
 * One destination's way through the gate, whichever way in it came by:
 *
 *   judge the name -> ask, if no rule covers it -> look it up -> judge each address -> log -> dial
 *
 * Until it dials, a passage that had to wait starts over from the top, so it is always judged by
 * the rules of the moment. After that, it is reviewed whenever they change.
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
    EGRESS_FAILED, /* allowed, but out of reach */
};

struct egress {
    struct gate *gate;
    struct waiter waiter;
    struct ask_waiter ask_waiter;
    const char *client; /* its address, on a shared port */
    enum egress_state state;
    enum via via;
    uint64_t id;
    struct destination destination; /* after an invalid one, its escaped text */
    enum reason reason;
    enum address_class address_class;
    unsigned generation;  /* of the policy that it was last judged by */
    bool allowed_by_rule; /* a rule allowed it then */
    bool raw;             /* a rule lets its port carry any protocol */
    bool needs_raw;       /* it has carried something that only such a rule allows */
    bool uninspected;     /* no rule wanted its requests read, and they are not */
    bool tls_verified;    /* we speak TLS to the server, and have verified it */
    bool upstream;        /* what is dialled is the upstream proxy */
    bool logged;          /* as allowed, so a close record is owed */
    bool has_address;
    struct address address;
    int64_t started_ms;
    struct happy_eyeballs *dial;
    int dial_error;
    const char *failure;
    char *sni;
    LIST_HEAD(, pending_request) requests; /* those under way; request.c keeps this list */
};

/* Why new rules end an open passage. */
struct revocation {
    struct decision decision;
    bool by_sni; /* the name in its ClientHello is at fault */
};

/* `wake` is the client's event. It is made active when egress_advance is worth another call. */
void egress_init(struct egress *egress, struct gate *gate, struct event *wake);

void egress_begin(struct egress *egress, enum via via, const struct destination *destination);

/* Begins one for a port of the host's loopback that the user has forwarded. No rule is asked. */
void egress_begin_forward(struct egress *egress, enum via via, uint16_t port);

/* Logs a connection to a published port, which exists already. Returns whether it may go on. */
bool egress_admit_inbound(struct egress *egress);

/* Begins and refuses a passage that has no valid destination. `text` is what came instead. */
void egress_reject(struct egress *egress, enum via via, enum reason reason, struct reader text);

/* Goes as far as it can. Returns the upstream socket on becoming open, and otherwise -1. */
int egress_advance(struct egress *egress);

/* Tells whether the rules have changed since an open passage was last judged. */
bool egress_is_stale(const struct egress *egress);

/* Judges a stale passage by the new rules. Returns whether it may go on, and otherwise fills `out`.
 */
bool egress_recheck(struct egress *egress, struct revocation *out);

/* Refuses the passage for that cause. */
void egress_revoke(struct egress *egress, const struct revocation *revocation);

/*
 * Judges the name that a ClientHello or a request gives for an open passage, and refuses the
 * passage with `mismatch` if that is another host. Returns whether it may go on.
 */
bool egress_check_name(struct egress *egress, struct reader claimed, enum reason mismatch);

/* For asking the rules about an open passage's requests. */
struct match_target egress_match_target(const struct egress *egress);

/* Tells whether a rule wants each of its requests read. */
bool egress_must_inspect(const struct egress *egress);

/* Refuses a passage for something that it carried. */
void egress_refuse(struct egress *egress, enum reason reason);

/* Writes the close record if one is owed, and makes the passage unused again. */
void egress_end(struct egress *egress, uint64_t sent, uint64_t received, const char *error);
