/* Landlock, from ABI 1 up. A failure to build or apply a ruleset ends the process. */
#pragma once

#include "common/error.h"

#include <stdint.h>

/* From this ABI on, Landlock can deny connections to socket files bound outside the domain. */
enum { LANDLOCK_ABI_SOCKET_FILES = 9 };

/* From this ABI on, a confined process can move and link files between folders. */
enum { LANDLOCK_ABI_REFER = 2 };

/* The first ABIs with rules for TCP ports, and with scopes for signals and abstract sockets. */
enum { LANDLOCK_ABI_PORTS = 4, LANDLOCK_ABI_SCOPES = 6 };

enum landlock_access {
    LANDLOCK_LIST,
    LANDLOCK_READ,
    LANDLOCK_READ_EXECUTE,
    LANDLOCK_WRITE_EXISTING, /* write to files, but make and remove none */
    LANDLOCK_CONNECT,        /* to a socket file that was bound outside the domain */
    LANDLOCK_EVERYTHING,     /* except LANDLOCK_CONNECT and making device files */
};

struct landlock {
    int fd;
    uint64_t handled; /* the file access rights that the ruleset restricts */
};

/* Finds the kernel's ABI, capped at `max` unless `max` is 0. Fails if Landlock is unavailable. */
bool landlock_find_abi(int max, int *abi, struct error *error);

/* Starts a ruleset that denies access to files and Unix sockets, as far as this ABI can. */
struct landlock landlock_begin(int abi);

/*
 * Like landlock_begin(), for a process without namespaces. As far as this ABI can, the ruleset also
 * denies TCP connections except to `port`, and signals to processes outside the domain.
 */
struct landlock landlock_begin_on_host(int abi, uint16_t port);

/* Allows access to a file, or to all beneath a folder. Pipes and sockets need no rule. */
void landlock_allow_fd(const struct landlock *ruleset, int fd, enum landlock_access access);

/* Like landlock_allow_fd(), by path. A path that does not exist gets no rule. */
void landlock_allow(const struct landlock *ruleset, const char *path, enum landlock_access access);

/*
 * Enters a domain that denies as little as this ABI, 2 or later, lets it. A process in a domain
 * cannot trace one outside, nor open its descriptors under /proc. Before ABI 6 it also cannot
 * mount.
 */
void landlock_enter_domain(int abi);

/* Confines this process irreversibly, and closes the ruleset. The process needs no_new_privs. */
void landlock_enforce(const struct landlock *ruleset);
