/* Reads the state of a thread that waits in a traced system call. Nothing read is trusted. */
#pragma once

#include "common/memory.h"
#include "common/message.h"

#include <limits.h>

struct tracee {
    pid_t thread; /* as the host numbers it */
    size_t pointer_size;
    int listener;
    uint64_t notification;
};

struct tracee_process {
    pid_t pid;       /* on the host */
    pid_t inner_pid; /* in the sandbox */
    char name[MESSAGE_PROGRAM_SIZE];
};

/* These fail with errno set, which is EPERM if the process's memory is closed to us. */
bool tracee_read(const struct tracee *tracee, uint64_t address, void *out, size_t size);
bool tracee_read_path(const struct tracee *tracee, uint64_t address, char out[PATH_MAX]);

/* Reads an argv, up to `limit` bytes. Returns false if it is incomplete. */
bool tracee_read_words(const struct tracee *tracee, uint64_t address, size_t limit,
                       struct strings *out);

/* Gives the path of a descriptor or, for AT_FDCWD, of the working directory. */
bool tracee_descriptor_path(const struct tracee *tracee, int fd, char out[PATH_MAX]);

bool tracee_describe(const struct tracee *tracee, struct tracee_process *out);

/* Opens the root folder of the thread's mounts, with O_PATH. */
int tracee_open_root(const struct tracee *tracee);

/* If the thread has gone, its id may have been reused, and what was read must be dropped. */
bool tracee_is_waiting(const struct tracee *tracee);
