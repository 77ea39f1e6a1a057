#include "launcher/terminal/terminal.h"

#include "common/buffer.h"
#include "common/clock.h"
#include "common/memory.h"
#include "common/text.h"
#include "launcher/terminal/tty.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CHUNK_SIZE = 16 * 1024,
    MAX_DRAINED = 1024 * 1024, /* a stopped command's children may write on for ever */
    TICK_MS = 100,             /* no signal tells a running job that it is now in the foreground */
    MAX_UNFINISHED = 4096,     /* bytes of an escape sequence that may pass before an overlay */
    OVERLAY_OWN_ROWS = 3,      /* an empty line above the text, and a hint below another */
    DEFAULT_COLUMNS = 80,
    DEFAULT_ROWS = 24,
    LINE_MODES = ICANON | ECHO,
};

enum watch { READ_KEYS, WRITE_KEYS, READ_OUTPUT, WRITE_OUTPUT, TICK, WATCH_COUNT };

struct terminal {
    struct tty tty;
    int master; /* -1 before the start, and after a hang-up */
    int slave;
    bool in_pipeline;
    bool output_is_piped; /* so other programs may write the command's output to the terminal */
    bool released;        /* from terminal_release() until the next terminal_refresh() */
    bool has_fake_size;   /* force_redraw() has resized the pty, until the next tick */
    bool wants_keys;
    bool input_paused; /* a line is waiting, but may be meant for another program */
    bool saw_interrupt;
    struct buffer keys;
    struct buffer output;
    struct buffer notices; /* held back until the overlay closes */
    struct overlay overlay;
    struct event *events[WATCH_COUNT];
};

static bool is_piped(int fd)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return false;
    return S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode);
}

static bool has_alternate_screen(void)
{
    const char *term = getenv("TERM");
    return !term || (strcmp(term, "dumb") != 0 && strcmp(term, "linux") != 0 &&
                     !text_starts_with(term, "vt1") && !text_starts_with(term, "vt2"));
}

/* Fails in the background, or beside a pager, where the modes would be another program's. */
static bool read_initial_modes(const struct terminal *terminal, struct termios *out)
{
    if (!tty_is_foreground(&terminal->tty))
        return false;
    if (tcgetattr(terminal->tty.input, out) < 0)
        return false;
    return terminal->wants_keys || (out->c_lflag & LINE_MODES) == LINE_MODES;
}

struct terminal *terminal_open(struct pty_request *request)
{
    struct tty tty;
    *request = (struct pty_request){.wanted = tty_open(&tty)};
    if (!request->wanted)
        return NULL;
    struct terminal *terminal = memory_zeroed(sizeof *terminal);
    *terminal = (struct terminal){.tty = tty, .master = -1, .slave = -1};
    terminal->in_pipeline = !isatty(STDIN_FILENO) || is_piped(STDOUT_FILENO);
    terminal->wants_keys = !terminal->in_pipeline;
    terminal->output_is_piped = is_piped(STDOUT_FILENO) || is_piped(STDERR_FILENO);
    terminal->overlay.is_inline = terminal->output_is_piped || !has_alternate_screen();

    ioctl(tty.output, TIOCGWINSZ, &request->size);
    request->has_modes = read_initial_modes(terminal, &request->modes);
    return terminal;
}

struct terminal *terminal_open_for_questions(int *master)
{
    struct terminal *terminal = terminal_open(&(struct pty_request){0});
    if (!terminal)
        return NULL;
    terminal->in_pipeline = true;
    terminal->wants_keys = false;
    *master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
    if (unlockpt(*master) < 0)
        error_fatal("cannot make a terminal: %m");
    return terminal;
}

static void watch(const struct terminal *terminal, enum watch which, bool wanted)
{
    if (!wanted)
        event_del(terminal->events[which]);
    else if (!event_pending(terminal->events[which], EV_READ | EV_WRITE | EV_TIMEOUT, NULL))
        event_add(terminal->events[which], which == TICK ? CLOCK_AFTER(TICK_MS) : NULL);
}

/* Takes the result of a write, and fails only if nothing more can ever be written. */
static bool drop_written(struct buffer *pending, ssize_t count)
{
    if (count > 0)
        buffer_drop(pending, (size_t)count);
    return count >= 0 || errno == EAGAIN;
}

static bool flush_keys(struct terminal *terminal)
{
    const struct reader keys = buffer_bytes(&terminal->keys);
    if (keys.length == 0)
        return true;
    return drop_written(&terminal->keys, write(terminal->master, keys.data, keys.length));
}

static bool flush_output(struct terminal *terminal)
{
    const struct reader output = buffer_bytes(&terminal->output);
    if (output.length == 0)
        return true;
    return drop_written(&terminal->output, tty_write(&terminal->tty, output));
}

static bool adds_carriage_returns(const struct tty *tty)
{
    if (tty->raw)
        return false;
    struct termios modes;
    if (tcgetattr(tty->output, &modes) < 0)
        return false;
    return (modes.c_oflag & (OPOST | ONLCR)) == (OPOST | ONLCR);
}

/* Queues output, with CR LF turned into LF if the terminal adds the carriage returns itself. */
static void add_output(struct terminal *terminal, struct reader bytes)
{
    if (adds_carriage_returns(&terminal->tty)) {
        for (const char *end; (end = memmem(bytes.data, bytes.length, "\r\n", 2));) {
            buffer_add(&terminal->output, bytes.data, (size_t)(end - bytes.data));
            reader_take(&bytes, (size_t)(end - bytes.data) + 1, NULL);
        }
    }
    buffer_add(&terminal->output, bytes.data, bytes.length);
}

/* With EXTPROC the pty neither edits nor echoes, and it reports every change of its modes. */
static void follow_pty_modes(struct terminal *terminal)
{
    struct termios modes;
    if (!terminal->in_pipeline)
        return;
    if (tcgetattr(terminal->master, &modes) < 0)
        return;
    terminal->wants_keys = (modes.c_lflag & (LINE_MODES | EXTPROC)) != (LINE_MODES | EXTPROC);
    terminal->input_paused = false;
    if (terminal->wants_keys && (modes.c_lflag & EXTPROC)) {
        modes.c_lflag &= ~(tcflag_t)EXTPROC;
        tcsetattr(terminal->master, TCSANOW, &modes);
    }
}

/* In packet mode, each read starts with a byte that tells data from a change of status. */
static size_t read_output(struct terminal *terminal, size_t limit)
{
    char packet[1 + CHUNK_SIZE];
    const ssize_t count = read(terminal->master, packet, 1 + limit);
    if (count > 0 && packet[0] == TIOCPKT_DATA) {
        const struct reader bytes = {packet + 1, (size_t)count - 1};
        screen_follow(&terminal->overlay.screen, bytes);
        add_output(terminal, bytes);
    } else if (count > 0) {
        follow_pty_modes(terminal);
    }
    return count > 0 ? (size_t)count : 0;
}

/* Programs redraw on SIGWINCH, but some only if the size has really changed. */
static void force_redraw(struct terminal *terminal)
{
    struct winsize size;
    terminal->has_fake_size = ioctl(terminal->tty.output, TIOCGWINSZ, &size) == 0;
    size.ws_col = (unsigned short)(size.ws_col > 1 ? size.ws_col - 1 : size.ws_col + 1);
    if (terminal->has_fake_size)
        ioctl(terminal->master, TIOCSWINSZ, &size);
}

/* Reads on to the end of an unfinished character or sequence, which an overlay would cut in two. */
static void finish_sequence(struct terminal *terminal)
{
    for (int i = 0; i < MAX_UNFINISHED && !screen_is_at_boundary(&terminal->overlay.screen); i++) {
        if (read_output(terminal, 1) == 0)
            return;
    }
}

static void update_overlay(struct terminal *terminal, bool wanted)
{
    struct overlay *overlay = &terminal->overlay;
    if (wanted) {
        if (!overlay->active)
            finish_sequence(terminal);
        overlay_draw(overlay, &terminal->output);
    } else if (overlay->active) {
        if (overlay_hide(overlay, &terminal->output))
            force_redraw(terminal);
    }
    if (!wanted) {
        add_output(terminal, buffer_bytes(&terminal->notices));
        buffer_free(&terminal->notices);
    }
    const bool shown = wanted && terminal->output.length == 0;
    if (shown && !overlay->shown_ms)
        overlay->shown_ms = clock_ms();
    tty_suspend_output(&terminal->tty, shown && terminal->output_is_piped);
}

static void update(struct terminal *terminal)
{
    const bool live = terminal->master >= 0;
    const bool in_foreground = live && !terminal->released && tty_is_foreground(&terminal->tty);
    const bool asking = in_foreground && terminal->overlay.text;
    tty_set_raw(&terminal->tty, asking || (in_foreground && terminal->wants_keys));
    update_overlay(terminal, asking);
    watch(terminal, READ_KEYS,
          asking || (in_foreground && !terminal->input_paused && terminal->keys.length == 0));
    watch(terminal, WRITE_KEYS, live && terminal->keys.length > 0);
    watch(terminal, READ_OUTPUT, live && !asking && terminal->output.length == 0);
    watch(terminal, WRITE_OUTPUT, live && terminal->output.length > 0);
    watch(terminal, TICK,
          live && (!in_foreground || terminal->input_paused || terminal->has_fake_size));
}

static void hang_up(struct terminal *terminal)
{
    const int master = terminal->master;
    terminal->master = -1;
    update(terminal);
    buffer_free(&terminal->output);
    close(master);
}

/* Tells whether a line that is waiting on the terminal should go to the command. */
static bool wants_a_line(const struct terminal *terminal)
{
    struct termios modes;
    if (tcgetattr(terminal->tty.input, &modes) < 0)
        return true;
    if ((modes.c_lflag & LINE_MODES) != LINE_MODES)
        return false;
    if (isatty(STDIN_FILENO))
        return true;
    /* A read of no bytes fails exactly when another reader is blocked on the same terminal. */
    char none;
    return read(terminal->slave, &none, 0) < 0;
}

/* Returns the signal that the terminal would send for `key`, or 0. */
static int signal_of(const struct tty *tty, char key)
{
    const cc_t *keys = tty->saved.c_cc;
    if (key == (char)keys[VINTR])
        return SIGINT;
    return key == (char)keys[VSUSP] ? SIGTSTP : 0;
}

/* Returns false if the terminal has hung up. */
static bool read_keys(struct terminal *terminal)
{
    const struct tty *tty = &terminal->tty;
    terminal->input_paused = false;
    if (!tty->raw)
        terminal->input_paused = !wants_a_line(terminal);
    if (terminal->input_paused || !tty_is_foreground(tty))
        return isatty(tty->input);

    char keys[CHUNK_SIZE];
    ssize_t count = read(tty->input, keys, sizeof keys);
    if (count == 0) {
        struct termios modes;
        if (tcgetattr(tty->input, &modes) == 0)
            keys[count++] = (char)modes.c_cc[VEOF];
    }
    if (count <= 0)
        return count < 0 && errno == EAGAIN;
    terminal->saw_interrupt = tty->raw && keys[count - 1] == (char)tty->saved.c_cc[VINTR];
    /* In a pipeline the pty does not turn keys into signals, so send the signal here. */
    if (!terminal->wants_keys && tty->raw && count == 1 && signal_of(tty, keys[0])) {
        kill(0, signal_of(tty, keys[0]));
        return true;
    }
    overlay_route_input(&terminal->overlay, (struct reader){keys, (size_t)count}, &terminal->keys);
    return true;
}

static void on_event(evutil_socket_t fd, short what, void *context)
{
    struct terminal *terminal = context;
    bool alive = true;
    if (what & EV_TIMEOUT)
        terminal_refresh(terminal);
    else if ((what & EV_READ) && fd == terminal->master)
        read_output(terminal, CHUNK_SIZE);
    else if (what & EV_READ)
        alive = read_keys(terminal);

    if (!flush_keys(terminal))
        buffer_free(&terminal->keys);
    if (alive)
        alive = flush_output(terminal);
    if (alive)
        update(terminal);
    else
        hang_up(terminal);
}

static bool set_up_pty(struct terminal *terminal)
{
    const int master = terminal->master;
    /* With the slave held open here, the master never reports EOF, whatever the command closes. */
    terminal->slave = ioctl(master, TIOCGPTPEER, O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (terminal->slave < 0)
        return false;
    struct termios modes;
    if (tcgetattr(master, &modes) < 0)
        return false;
    if (terminal->in_pipeline)
        modes.c_lflag |= EXTPROC;
    if (tcsetattr(master, TCSANOW, &modes) < 0)
        return false;
    return ioctl(master, TIOCPKT, &(int){1}) == 0;
}

void terminal_start(struct terminal *terminal, struct event_base *base, int master)
{
    const struct {
        int fd;
        short what;
    } WATCHES[WATCH_COUNT] = {
        [READ_KEYS] = {terminal->tty.input, EV_READ | EV_PERSIST},
        [WRITE_KEYS] = {master, EV_WRITE | EV_PERSIST},
        [READ_OUTPUT] = {master, EV_READ | EV_PERSIST},
        [WRITE_OUTPUT] = {terminal->tty.output, EV_WRITE | EV_PERSIST},
        [TICK] = {-1, 0},
    };
    for (size_t i = 0; i < WATCH_COUNT; i++)
        terminal->events[i] =
            memory_checked(event_new(base, WATCHES[i].fd, WATCHES[i].what, on_event, terminal));

    terminal->master = master;
    if (!set_up_pty(terminal))
        error_fatal("cannot use the sandbox's terminal: %m");
    terminal_refresh(terminal);
}

static void copy_window_size(struct terminal *terminal)
{
    struct winsize size;
    if (ioctl(terminal->tty.output, TIOCGWINSZ, &size) < 0)
        return;
    ioctl(terminal->master, TIOCSWINSZ, &size);
    terminal->tty.modes.rows = size.ws_row;
}

void terminal_refresh(struct terminal *terminal)
{
    if (terminal->master >= 0)
        copy_window_size(terminal);
    terminal->input_paused = terminal->released = terminal->has_fake_size = false;
    terminal->overlay.drawn &= terminal->overlay.is_inline;
    update(terminal);
}

bool terminal_captures_signal_keys(const struct terminal *terminal)
{
    return terminal->tty.raw && terminal->wants_keys;
}

bool terminal_saw_interrupt(const struct terminal *terminal)
{
    return terminal->saw_interrupt;
}

void terminal_listen(struct terminal *terminal, struct overlay_listener listener)
{
    terminal->overlay.listener = listener;
}

bool terminal_show(struct terminal *terminal, const char *text)
{
    overlay_set_text(&terminal->overlay, text);
    update(terminal);
    return terminal->overlay.active;
}

bool terminal_fits(const struct terminal *terminal, const char *text)
{
    struct winsize size = {0};
    ioctl(terminal->tty.output, TIOCGWINSZ, &size);
    const size_t columns = size.ws_col ? size.ws_col : DEFAULT_COLUMNS;
    size_t rows = OVERLAY_OWN_ROWS;
    for (struct reader rest = reader_of(text); rest.length > 0;)
        rows += 1 + reader_item(&rest, '\n').length / columns;
    return rows <= (size.ws_row ? size.ws_row : DEFAULT_ROWS);
}

void terminal_hint(struct terminal *terminal, const char *hint)
{
    overlay_set_hint(&terminal->overlay, hint);
    update(terminal);
}

bool terminal_queue_notice(struct terminal *terminal, const char *text)
{
    if (terminal->master < 0 || !isatty(STDERR_FILENO))
        return false;
    buffer_format(&terminal->notices, "%s\r\n", text);
    update(terminal);
    return true;
}

static void drain_pty(struct terminal *terminal)
{
    for (size_t total = 0; total < MAX_DRAINED;) {
        const size_t count = read_output(terminal, CHUNK_SIZE);
        if (count == 0)
            return;
        total += count;
    }
}

/* Blocks until all queued output is written, a write fails, or `interrupt` is readable. */
static void flush_all_output(struct terminal *terminal, int interrupt)
{
    struct pollfd ready[] = {{terminal->tty.output, POLLOUT, 0}, {interrupt, POLLIN, 0}};
    while (flush_output(terminal)) {
        if (terminal->output.length == 0)
            return;
        if (poll(ready, COUNT_OF(ready), -1) <= 0)
            return;
        if (ready[1].revents)
            return;
    }
}

void terminal_release(struct terminal *terminal, int interrupt)
{
    terminal->released = true;
    update_overlay(terminal, false);
    if (terminal->master >= 0)
        drain_pty(terminal);
    flush_all_output(terminal, interrupt);
    tty_set_raw(&terminal->tty, false);
}

void terminal_keep_modes(struct terminal *terminal)
{
    tty_keep_modes(&terminal->tty);
}

void terminal_close(struct terminal *terminal)
{
    for (size_t i = 0; i < WATCH_COUNT; i++) {
        if (terminal->events[i])
            event_free(terminal->events[i]);
    }
    tty_close(&terminal->tty);
    memory_auto_close(&terminal->master);
    memory_auto_close(&terminal->slave);
    buffer_free(&terminal->keys);
    buffer_free(&terminal->output);
    buffer_free(&terminal->notices);
    overlay_set_text(&terminal->overlay, NULL);
    free(terminal);
}

/* If stderr is a full pipe, the line is dropped. The event is in the audit log as well. */
void terminal_print_line(struct terminal *terminal, const char *line)
{
    if (terminal) {
        if (terminal_queue_notice(terminal, line))
            return;
    }
    if (poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, 0) > 0)
        fprintf(stderr, "%s\n", line);
}

void terminal_notify(struct terminal *terminal, const char *format, ...)
{
    struct error message;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message.text, sizeof message.text, format, arguments);
    va_end(arguments);
    for (char *end; (end = strchr(message.text, '\n'));)
        *end = ' ';

    char line[sizeof "sbx-net: " + sizeof message.text];
    text_for_terminal(message.text, stpcpy(line, "sbx-net: "), sizeof message.text);
    terminal_print_line(terminal, line);
}
