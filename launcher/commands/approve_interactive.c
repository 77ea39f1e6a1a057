#include "launcher/commands/approve_interactive.h"

#include "common/clock.h"
#include "common/memory.h"
#include "common/text.h"
#include "launcher/control/client.h"
#include "launcher/terminal/tty.h"

#include <poll.h>
#include <signal.h>

enum { POLL_INTERVAL_MS = 200 };

struct session {
    const struct xdg_dirs *xdg;
    struct tty tty;
    bool is_asking;
    struct run_question current;
    struct prompt prompt;
    int64_t shown_ms;
};

static void print_raw_line(const char *text)
{
    struct error shown;
    text_for_terminal(text, shown.text, sizeof shown.text);
    printf("%s\r\n", shown.text);
    fflush(stdout);
}

static void ask(struct session *session, const struct run_question *question)
{
    session->is_asking = true;
    session->current = *question;
    session->prompt = (struct prompt){.offers_read_only = question->question.offers_read_only};
    AUTO_FREE char *text = prompt_text(&question->question);
    AUTO_FREE char *origin = memory_format("In %s (run %s)%s:", question->workspace, question->run,
                                           question->question.waiting ? "" : ", already refused");
    print_raw_line("");
    print_raw_line(origin);
    printf("%s", text);
    fflush(stdout);
    session->shown_ms = clock_ms();
}

static bool is_current(const struct session *session, const struct run_question *question)
{
    return session->is_asking && strcmp(question->run, session->current.run) == 0 &&
           host_compare_services(&question->question.destination,
                                 &session->current.question.destination) == 0;
}

/* Keeps the current question while it is open, and then prefers one with waiting connections. */
static bool poll_questions(struct session *session, struct error *error)
{
    AUTO_FREE struct run_question *questions = NULL;
    size_t count;
    if (!control_client_list_questions(session->xdg, &questions, &count, error))
        return false;
    const struct run_question *next = NULL;
    for (size_t i = 0; i < count; i++) {
        if (is_current(session, &questions[i]))
            return true;
        if (!next || (questions[i].question.waiting && !next->question.waiting))
            next = &questions[i];
    }
    if (session->is_asking)
        print_raw_line("That prompt is no longer open.");
    session->is_asking = false;
    if (next)
        ask(session, next);
    return true;
}

static void send_answer(struct session *session, enum choice choice)
{
    const struct run_question *current = &session->current;
    struct error outcome;
    error_format(&outcome, "Answered: %s.", CHOICES[choice].label);
    control_client_answer(session->xdg, current->run, &current->question.destination, choice,
                          &outcome);
    print_raw_line(outcome.text);
    session->is_asking = false;
}

/* Returns false when the user leaves. */
static bool read_keys(struct session *session)
{
    if (poll(&(struct pollfd){.fd = session->tty.input, .events = POLLIN}, 1, POLL_INTERVAL_MS) <=
        0)
        return true;
    char bytes[4096];
    const ssize_t count = read(session->tty.input, bytes, sizeof bytes);
    if (count <= 0)
        return count < 0 && errno == EAGAIN;
    const struct reader keys = {bytes, (size_t)count};
    if (reader_is(keys, "q") || reader_contains(keys, '\003') || reader_is(keys, "\004"))
        return false;
    if (!session->is_asking)
        return true;
    const enum choice choice =
        prompt_handle_input(&session->prompt, keys, clock_ms() - session->shown_ms);
    if (choice)
        send_answer(session, choice);
    else
        print_raw_line(prompt_hint(&session->prompt));
    return true;
}

static bool open_terminal(struct tty *tty)
{
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return false;
    return tty_open(tty);
}

static bool run_session(struct session *session, struct error *error)
{
    while (poll_questions(session, error)) {
        if (!read_keys(session))
            return true;
    }
    return false;
}

bool approve_interactive(const struct xdg_dirs *xdg, struct error *error)
{
    struct session session = {.xdg = xdg};
    if (!open_terminal(&session.tty))
        return error_set(
            error,
            "this needs a terminal; scripts can use --list, --allow, --read-only and --deny");
    if (!tty_is_foreground(&session.tty))
        raise(SIGTTIN);
    tty_set_raw(&session.tty, true);
    print_raw_line("Waiting for approval prompts from your runs. Press q to leave.");
    const bool succeeded = run_session(&session, error);
    tty_close(&session.tty);
    return succeeded;
}
