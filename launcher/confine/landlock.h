/* Landlock, from ABI 1 up. A failure to build or apply a ruleset ends the process. */
#pragma once

#include "common/error.h"

#include <stdint.h>

/* From here on, Landlock itself keeps a process from other domains' socket files. */
enum { LANDLOCK_ABI_SOCKET_FILES = 9 };

enum { LANDLOCK_ABI_PORTS = 4, LANDLOCK_ABI_SCOPES = 6 };

enum landlock_access {
    LANDLOCK_LIST,
    LANDLOCK_READ,
    LANDLOCK_READ_EXECUTE,
    LANDLOCK_WRITE_EXISTING, /* write to files, but make and remove none */
    LANDLOCK_CONNECT,        /* to a socket file from outside */
    LANDLOCK_EVERYTHING,     /* but that */
};

struct landlock {
    int fd;
    uint64_t handled;
};

/* Finds the kernel's ABI, capped at `max` unless that is 0. Fails, naming the cause, where there is
 * none. */
bool landlock_find_abi(int max, int *abi, struct error *error);

/* Starts a ruleset that allows nothing which this ABI can forbid on files and Unix sockets. */
struct landlock landlock_begin(int abi);

/* The same, and as far as it can allows TCP only to `port`, and no signals out: for want of
 * namespaces. */
struct landlock landlock_begin_on_host(int abi, uint16_t port);

/* Allows access to a file, or to all beneath a folder. Pipes and sockets need no rule. */
void landlock_allow_fd(const struct landlock *ruleset, int fd, enum landlock_access access);

/* The same by path. What does not exist gets no rule. */
void landlock_allow(const struct landlock *ruleset, const char *path, enum landlock_access access);

/* Confines this process for good. It must have no_new_privs. */
void landlock_enforce(const struct landlock *ruleset);
