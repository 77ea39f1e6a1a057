/*
 * Works on a store in a child process. The caller then holds neither the libraries nor the memory
 * of a snapshot, and stays out of the user namespace that worker_gain_access() enters.
 */
#pragma once

#include "launcher/snapshot/store.h"

/*
 * Lets this process read and write the user's own files whatever their modes, since a command can
 * close them with chmod. Without user namespaces it does nothing, and such files are skipped as
 * unreadable.
 */
void worker_gain_access(void);

typedef bool worker_job(struct store *store, void *data, struct error *error);

/*
 * Opens and locks the store in a child process, and runs `job` there, where it can write only in
 * the store. The `size` bytes at `data` are copied back. The caller must not have the store open,
 * as SQLite cannot be used across a fork.
 */
bool worker_run(const char *folder, bool quiet, worker_job *job, void *data, size_t size,
                struct error *error);
