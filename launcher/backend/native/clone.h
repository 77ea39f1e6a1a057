/*
 * A fork with extra clone flags, which libc does not offer. After the bare system call, glibc still
 * takes the child for the parent's thread: locks name the wrong owner, and calls that address the
 * main thread miss it. So the child repairs what glibc's own fork would have.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* The caller must have one thread. Handlers of pthread_atfork are not run. */
pid_t clone_process(int flags);

/* Tells whether glibc knows this thread's id. In a child of clone_process, that takes a kernel with
 * CONFIG_CHECKPOINT_RESTORE. */
bool clone_can_start_threads(void);
