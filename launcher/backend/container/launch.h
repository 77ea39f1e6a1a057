/* The steps that start a command in a container, with either engine. They run in init_main.c. */
#pragma once

/* The first argument of that program where it is not PID 1, and only executes the other arguments.
 */
#define LAUNCH_FIRST "first"       /* the run's own command */
#define LAUNCH_FURTHER "further"   /* one of `sbx-net exec` */
#define LAUNCH_TERMINAL "terminal" /* the same, on the host's pty at LAUNCH_TERMINAL_FD */

enum { LAUNCH_TERMINAL_FD = 3 };

/* Adds sbx-net's folder to PATH, and the run's trust store to Java's options. */
void launch_extend_variables(void);

/* Keeps the first command from tracing later ones, and from opening their streams under /proc. */
void launch_isolate_first(void);

/* Warns, for a later command, if launch_isolate_first() could not do that. */
void launch_check_isolation(void);

/* Executes the command, or exits with 126 or 127. */
_Noreturn void launch_execute(char *const *command);

/* Does the steps that `mode`, one of the LAUNCH_ words, calls for. */
_Noreturn void launch_main(const char *mode, char *const *command);
