/* System call filters. A failure to build or load one ends the process. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * Compiles the command's filter into a memfd, and returns the descriptor. Compiling is slow and
 * needs no sandbox, so it is a step apart from loading.
 */
int seccomp_compile_for_command(bool nested_userns);

/* Loads a compiled filter. The process must have no_new_privs. */
void seccomp_load_compiled(int fd);

/* Restricts the calling process to the system calls that the proxy needs. */
void seccomp_confine_proxy(void);

/* Restricts the calling process to its memory and the descriptors that it has. */
void seccomp_confine_responder(void);

/* Restricts the calling process to the system calls that the tracer needs. */
void seccomp_confine_tracer(void);

/* Loads a filter under which the named calls wait for a listener, and returns the listener. */
int seccomp_listen(const char *const *calls, size_t count);

/* Has the caller and the listener run in turn on one CPU, which is faster. Needs Linux 6.6. */
void seccomp_wake_directly(int listener);

/* Returns the 32-bit architecture that the filters admit, or else the native one. */
uint32_t seccomp_32_bit_architecture(void);
