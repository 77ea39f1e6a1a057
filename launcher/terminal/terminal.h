/*
 * Relays between the user's terminal and the command's private pty.
 *
 * When the run is alone on the terminal, the terminal is made raw, and the pty does the echoing,
 * the line editing and the signals. In a pipeline, other programs use the terminal too, as less
 * does in `run ... | less`. Then the terminal's modes stay untouched and only whole lines are
 * passed in, until the command changes the pty's modes, which shows that it wants the keys.
 *
 *   terminal  the relay, driven by the event loop
 *   tty       the user's terminal: raw mode and writing
 *   watchdog  a process that restores the terminal, even if the supervisor is killed
 *   modes     tracks the modes that the command's output changes, to undo them at the end
 *   overlay   shows sbx-net's text over the command's screen, and routes input meanwhile
 *   screen    the escape sequences that take over the screen and restore it
 *   prompt    the text and the keys of an approval question
 *   link      checks a link that the command wants opened, and words the questions about it
 *   title     the name that tmux shows
 *   escape    the parser of escape sequences
 */
#pragma once

#include "common/error.h"
#include "launcher/terminal/overlay.h"
#include "launcher/util/pty.h"

#include <event2/event.h>

struct terminal;

/* Returns NULL if no standard stream is a terminal. Fills `request` either way. */
struct terminal *terminal_open(struct pty_request *request);

/*
 * Opens the terminal only to show questions, when there is no command to relay. `master` gets the
 * master of an idle pty.
 */
struct terminal *terminal_open_for_questions(int *master);

/* Takes over the pty's master, and starts relaying. */
void terminal_start(struct terminal *terminal, struct event_base *base, int master);

/* Checks again the window size, and whether the run is in the foreground. */
void terminal_refresh(struct terminal *terminal);

/* Tells whether keys such as Ctrl-C go to the pty, so that our caller misses their signals. */
bool terminal_captures_signal_keys(const struct terminal *terminal);

/* Tells whether the last thing typed was the interrupt key. */
bool terminal_saw_interrupt(const struct terminal *terminal);

/* Sets the callbacks for input. Call this before terminal_show(). */
void terminal_listen(struct terminal *terminal, struct overlay_listener listener);

/*
 * Holds the command's output and shows this text instead, until a call with NULL. Returns false if
 * the text has to wait for the run to be in the foreground.
 */
bool terminal_show(struct terminal *terminal, const char *text);

/* Tells whether the window has room for all of a text in ASCII, and for a hint. */
bool terminal_fits(const struct terminal *terminal, const char *text);

/* Shows a line under the text of terminal_show(). NULL removes the line. */
void terminal_hint(struct terminal *terminal, const char *hint);

/* Queues a line from sbx-net. Fails unless stderr is this terminal, and the relay is running. */
bool terminal_queue_notice(struct terminal *terminal, const char *text);

/* Writes out all pending output and restores the modes. Gives up if `interrupt` is readable. */
void terminal_release(struct terminal *terminal, int interrupt);

/* Makes terminal_close leave the modes that the command has set, as `tput civis` means to. */
void terminal_keep_modes(struct terminal *terminal);

/* Frees `terminal`, leaves the alternate screen, and undoes the output's other mode changes. */
void terminal_close(struct terminal *terminal);

/* Prints a line that is safe for a terminal and fits in PIPE_BUF. `terminal` may be NULL. */
void terminal_print_line(struct terminal *terminal, const char *line);

/* Like error_report, but never blocks. `terminal` may be NULL. */
void terminal_notify(struct terminal *terminal, const char *format, ...) PRINTF_LIKE(2, 3);
