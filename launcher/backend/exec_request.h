/*
 * A request for a further command in a live run. It goes from `sbx-net exec` to the supervisor, and
 * from there to the back end's process, as four descriptors: the command's standard streams, and a
 * file with the texts. Nothing in a request comes from the sandbox.
 *
 * The back end gets each request on a channel of its own. Signals for the command follow on that
 * channel, and the back end replies with MESSAGE_EXITED or MESSAGE_EXEC_FAILED.
 */
#pragma once

#include "common/memory.h"
#include "launcher/util/packet.h"

/* The standard streams are at their own numbers. */
enum { EXEC_REQUEST_TEXTS = STDERR_FILENO + 1, EXEC_REQUEST_FD_COUNT };

enum { EXEC_MAX_COMMANDS = 32 /* at once, in one run */ };

struct exec_request {
    char *folder;        /* empty for the first command's */
    char *terminal_type; /* the value of TERM; empty for the first command's */
    struct strings command;
};

#define AUTO_EXEC_REQUEST __attribute__((cleanup(exec_request_free)))

/* Returns a new file with the texts, or -1 with errno set. */
int exec_request_write(const struct exec_request *request);

bool exec_request_read(int file, struct exec_request *out);
void exec_request_free(struct exec_request *request);

bool exec_request_send(int channel, const struct packet_fds *fds);
bool exec_request_receive(int channel, struct packet_fds *out);

/*
 * Gives this process a session of its own with the request's streams, and reads the texts. Returns
 * the stream that is now the controlling terminal, or -1. A failure ends the process.
 */
int exec_request_adopt(const struct packet_fds *fds, struct exec_request *out);

/* Tells the supervisor that the command could not be started, with errno as the cause. */
void exec_request_fail(int channel);
