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

enum passage_state {
    PASSAGE_UNUSED,
    PASSAGE_JUDGING,
    PASSAGE_DIALING,
    PASSAGE_OPEN,
    PASSAGE_REFUSED,
    PASSAGE_FAILED, /* allowed, but out of reach */
};

struct passage {
    struct gate *gate;
    struct waiter waiter;
    struct asker asker;
    const char *client; /* its address, on a shared port */
    enum passage_state state;
    enum via via;
    uint64_t id;
    struct destination destination; /* after an invalid one, its escaped text */
    enum reason reason;
    enum guard_class guard;
    unsigned edition; /* of the policy that it was last judged by */
    bool listed;      /* a rule allowed it then */
    bool raw;         /* a rule lets its port carry any protocol */
    bool needs_raw;   /* it has carried something that only such a rule allows */
    bool unread;      /* no rule wanted its requests read, and they are not */
    bool secured;     /* we speak TLS to the server, and have verified it */
    bool upstream;    /* what is dialled is the upstream proxy */
    bool logged;      /* as allowed, so a close record is owed */
    bool has_address;
    struct address address;
    int64_t started_ms;
    struct dial *dial;
    int dial_error;
    const char *failure;
    char *sni;
    LIST_HEAD(, request_note) requests; /* those under way; request.c keeps this list */
};

/* Why new rules end an open passage. */
struct revocation {
    struct decision decision;
    bool by_sni; /* the name in its ClientHello is at fault */
};

/* `wake` is the client's event. It is made active when passage_advance is worth another call. */
void passage_init(struct passage *passage, struct gate *gate, struct event *wake);

void passage_begin(struct passage *passage, enum via via, const struct destination *destination);

/* Begins one for a port of the host's loopback that the user has forwarded. No rule is asked. */
void passage_begin_forward(struct passage *passage, enum via via, uint16_t port);

/* Logs a connection to a published port, which exists already. Returns whether it may go on. */
bool passage_admit_visitor(struct passage *passage);

/* Begins and refuses a passage that has no valid destination. `text` is what came instead. */
void passage_reject(struct passage *passage, enum via via, enum reason reason, struct reader text);

/* Goes as far as it can. Returns the upstream socket on becoming open, and otherwise -1. */
int passage_advance(struct passage *passage);

/* Tells whether the rules have changed since an open passage was last judged. */
bool passage_is_stale(const struct passage *passage);

/* Judges a stale passage by the new rules. Returns whether it may go on, and otherwise fills `out`.
 */
bool passage_review(struct passage *passage, struct revocation *out);

/* Refuses the passage for that cause. */
void passage_revoke(struct passage *passage, const struct revocation *revocation);

/*
 * Judges the name that a ClientHello or a request gives for an open passage, and refuses the
 * passage with `mismatch` if that is another host. Returns whether it may go on.
 */
bool passage_check_name(struct passage *passage, struct reader claimed, enum reason mismatch);

/* For asking the rules about an open passage's requests. */
struct inspection passage_inspection(const struct passage *passage);

/* Tells whether a rule wants each of its requests read. */
bool passage_must_inspect(const struct passage *passage);

/* Refuses a passage for something that it carried. */
void passage_refuse(struct passage *passage, enum reason reason);

/* Writes the close record if one is owed, and makes the passage unused again. */
void passage_end(struct passage *passage, uint64_t sent, uint64_t received, const char *error);
