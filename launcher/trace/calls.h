/* Takes one seccomp notification, looks at the call's arguments, and lets the call continue. */
#pragma once

#include "launcher/confine/trace_hook.h"
#include "launcher/trace/files.h"
#include "launcher/trace/programs.h"

enum calls_architecture { CALLS_NATIVE, CALLS_32_BIT, CALLS_ARCHITECTURES };

struct calls {
    unsigned kinds; /* bits of `enum trace_kind` */
    int proxy;      /* the channel for the sockets that programs connect */
    struct router_ports proxy_ports;
    int root; /* the sandbox's root folder, or -1 until it is first needed */
    uint32_t native_architecture;
    int numbers[CALLS_ARCHITECTURES][TRACE_CALL_COUNT];
    struct programs programs;
    struct files files;
    uint64_t unreadable; /* calls of processes whose memory is closed to us */
};

/* Fills in the architecture and the numbers. */
void calls_init(struct calls *calls);

/*
 * Serves a listener that is ready. `has_started` is the listener's own, and is false until its
 * first process has executed the command.
 */
void calls_serve(struct calls *calls, int listener, bool *has_started);
