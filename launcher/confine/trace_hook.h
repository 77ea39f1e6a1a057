/*
 * The sandbox's side of --trace: a seccomp filter that reports system calls to the tracer, and the
 * list of those calls, which both sides share.
 */
#pragma once

#include "launcher/config/settings.h"

/* The most bytes of a command line that are read. */
enum { TRACE_MAX_COMMAND_READ = 32 * 1024 };

enum trace_action {
    TRACE_EXECUTE,
    TRACE_CONNECT,
    TRACE_OPEN,     /* with flags in the next argument */
    TRACE_OPEN_HOW, /* with a `struct open_how` in the next argument */
    TRACE_CREAT,
    TRACE_ENTER,  /* a folder */
    TRACE_MODIFY, /* an existing file */
    TRACE_MAKE,   /* a name that must not exist */
    TRACE_REMOVE,
    TRACE_RENAME, /* with the new name in the next arguments */
};

struct trace_call {
    const char *name;
    enum trace_action action;
    unsigned path;   /* the index of that argument */
    bool has_folder; /* the argument before the path is a folder's descriptor */
};

enum { TRACE_CALL_COUNT = 25 };
extern const struct trace_call TRACE_CALLS[TRACE_CALL_COUNT];

struct trace_hook {
    unsigned kinds; /* bits of `enum trace_kind`; 0 if the run is not traced */
    int channel;    /* to the tracer, or -1 */
};

/*
 * Has this process and its descendants traced. It must have no_new_privs, and be about to execute
 * `command` with execvp and its current environment. A failure ends the process.
 */
void trace_hook_attach(const struct trace_hook *hook, char *const *command);
