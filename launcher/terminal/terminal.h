/*
 * Relays between the user's terminal and the command's private one.
 *
 * Alone on the terminal, we make it raw, and the private one does the echoing, the line editing
 * and the signals. In a pipeline, others use the terminal too, as less does in `run ... | less`.
 * Then its modes stay untouched and only whole lines are passed in, until the command changes its
 * own terminal's modes, which shows that it wants the keys.
 */
#pragma once

#include "launcher/terminal/overlay.h"
#include "launcher/util/pty.h"

#include "common/error.h"
#include <event2/event.h>

struct terminal;

/* Returns NULL if no standard stream is a terminal. Fills `request` either way. */
struct terminal *terminal_open(struct pty_request *request);

/* For when there is no command: the terminal is touched only by questions. `master` gets an idle
 * pty's. */
struct terminal *terminal_open_for_questions(int *master);

/* Takes over the pty's master, and starts relaying. */
void terminal_start(struct terminal *terminal, struct event_base *base, int master);

/* Looks again at the size, and at whether we are in the foreground. */
void terminal_refresh(struct terminal *terminal);

/* Whether the keys that send signals go to the private terminal, and so miss our caller. */
bool terminal_has_keys(const struct terminal *terminal);

/* Whether the last thing typed was the interrupt key. */
bool terminal_saw_interrupt(const struct terminal *terminal);

void terminal_listen(struct terminal *terminal, struct overlay_listener listener);

/*
 * Holds the command's output and shows this text instead, until a call with NULL. Returns false if
 * that has to wait for the run to be in the foreground.
 */
bool terminal_show(struct terminal *terminal, const char *text);

/* Puts a line under that text, or with NULL takes it away. */
void terminal_hint(struct terminal *terminal, const char *hint);

/* Queues a line of our own. Fails unless stderr is this terminal, and the relay is running. */
bool terminal_queue_notice(struct terminal *terminal, const char *text);

/* Writes out all pending output and restores the modes. Gives up if `interrupt` is readable. */
void terminal_release(struct terminal *terminal, int interrupt);

/* Makes terminal_close leave the modes that the command has set, as `tput civis` means to. */
void terminal_keep_modes(struct terminal *terminal);

/* Also leaves the alternate screen, and undoes the other modes that the output has left changed. */
void terminal_close(struct terminal *terminal);

/* Like error_report, but never waits. `terminal` may be NULL. */
void terminal_notify(struct terminal *terminal, const char *format, ...) PRINTF_LIKE(2, 3);
