/*
 * A fork with extra clone flags, which libc does not offer. After the raw system call, glibc still
 * has the parent's thread id in the child: locks name the wrong owner, and calls that address the
 * main thread fail. So the child makes the updates that glibc's own fork would make.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* The caller must have one thread. Handlers of pthread_atfork are not run. */
pid_t clone_process(int flags);

/*
 * Tells whether glibc knows this thread's id. In a child of clone_process(), it does only if it
 * tells debuggers where it keeps that id, as versions 2.34 to 2.43 do.
 */
bool clone_can_start_threads(void);
