/* System call filters. A failure to build or load one ends the process. */
#pragma once

#include <stdbool.h>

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
