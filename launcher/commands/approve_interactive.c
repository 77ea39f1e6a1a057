#include "launcher/commands/approve_interactive.h"

#include "common/clock.h"
#include "common/memory.h"
#include "common/text.h"
#include "launcher/control/client.h"
#include "launcher/terminal/tty.h"

#include <poll.h>
#include <signal.h>

enum { LOOK_MS = 200 };

struct counter {
    const struct xdg_dirs *xdg;
    struct tty tty;
    bool posing;
    struct run_question posed;
    struct prompt prompt;
    int64_t shown_ms;
};

static void say(const char *text)
{
    struct error shown;
    text_for_terminal(text, shown.text, sizeof shown.text);
    printf("%s\r\n", shown.text);
    fflush(stdout);
}

static void pose(struct counter *counter, const struct run_question *question)
{
    counter->posing = true;
    counter->posed = *question;
    counter->prompt = (struct prompt){0};
    AUTO_FREE char *text = prompt_text(&question->question);
    AUTO_FREE char *origin = memory_format("In %s (run %s)%s:", question->workspace, question->run,
                                           question->question.waiting ? "" : ", already refused");
    say("");
    say(origin);
    printf("%s", text);
    fflush(stdout);
    counter->shown_ms = clock_ms();
}

static bool is_posed(const struct counter *counter, const struct run_question *question)
{
    return counter->posing && strcmp(question->run, counter->posed.run) == 0 &&
           host_compare_services(&question->question.destination,
                                 &counter->posed.question.destination) == 0;
}

/* A question stays up for as long as it is open. The next is one with connections waiting, if any.
 */
static bool look(struct counter *counter, struct error *error)
{
    AUTO_FREE struct run_question *questions = NULL;
    size_t count;
    if (!control_client_list_questions(counter->xdg, &questions, &count, error))
        return false;
    const struct run_question *next = NULL;
    for (size_t i = 0; i < count; i++) {
        if (is_posed(counter, &questions[i]))
            return true;
        if (!next || (questions[i].question.waiting && !next->question.waiting))
            next = &questions[i];
    }
    if (counter->posing)
        say("That question is no longer open.");
    counter->posing = false;
    if (next)
        pose(counter, next);
    return true;
}

static void answer(struct counter *counter, enum choice choice)
{
    const struct run_question *posed = &counter->posed;
    struct error outcome;
    error_format(&outcome, "Answered: %s.", CHOICES[choice].label);
    control_client_answer(counter->xdg, posed->run, &posed->question.destination, choice, &outcome);
    say(outcome.text);
    counter->posing = false;
}

/* Returns false when the user leaves. */
static bool listen_for_keys(struct counter *counter)
{
    if (poll(&(struct pollfd){.fd = counter->tty.input, .events = POLLIN}, 1, LOOK_MS) <= 0)
        return true;
    char bytes[4096];
    const ssize_t count = read(counter->tty.input, bytes, sizeof bytes);
    if (count <= 0)
        return count < 0 && errno == EAGAIN;
    const struct reader keys = {bytes, (size_t)count};
    if (reader_is(keys, "q") || reader_contains(keys, '\003') || reader_is(keys, "\004"))
        return false;
    if (!counter->posing)
        return true;
    const enum choice choice = prompt_take(&counter->prompt, keys, clock_ms() - counter->shown_ms);
    if (choice)
        answer(counter, choice);
    else
        say(prompt_hint(&counter->prompt));
    return true;
}

bool approve_interactive(const struct xdg_dirs *xdg, struct error *error)
{
    struct counter counter = {.xdg = xdg};
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) || !tty_open(&counter.tty))
        return error_set(error,
                         "this needs a terminal; scripts can use --list, --allow and --deny");
    if (!tty_is_ours(&counter.tty))
        raise(SIGTTIN);
    tty_set_raw(&counter.tty, true);
    say("Waiting for questions from your runs. Press q to leave.");
    bool sound;
    while ((sound = look(&counter, error)) && listen_for_keys(&counter))
        continue;
    tty_close(&counter.tty);
    return sound;
}
