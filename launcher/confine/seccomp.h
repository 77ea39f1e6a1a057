/* System call filters. A failure to build or load one ends the process. */
#pragma once

#include <stdbool.h>

/* Compiles the command's filter into a memory file. That takes a while, and needs no sandbox. */
int seccomp_compile_for_command(bool nested_userns);

/* Loads such a file. The process must have no_new_privs. */
void seccomp_load_compiled(int fd);

/* Leaves the calling process only what the proxy needs. */
void seccomp_confine_proxy(void);
