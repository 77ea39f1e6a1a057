#include "launcher/run/retry.h"

#include "launcher/config/admin.h"
#include "launcher/supervisor/signals.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <termios.h>

/* Input is discarded after SETTLE_MS: typed-ahead keys, and terminal replies to the command. */
enum { SETTLE_MS = 500, MAX_ANSWER = 32 };

static bool has_terminal(void)
{
    return isatty(STDIN_FILENO) && isatty(STDERR_FILENO) && tcgetpgrp(STDIN_FILENO) == getpgrp();
}

/* Returns false if any signal other than SIGWINCH or SIGCONT arrives first. */
static bool wait_for_input(int signals)
{
    struct pollfd watched[] = {{STDIN_FILENO, POLLIN, 0}, {signals, POLLIN, 0}};
    while (poll(watched, COUNT_OF(watched), -1) > 0) {
        if (!watched[1].revents)
            break;
        struct signalfd_siginfo info;
        if (read(signals, &info, sizeof info) < 0)
            return false;
        if (info.ssi_signo != SIGWINCH && info.ssi_signo != SIGCONT)
            return false;
    }
    return true;
}

/* Returns the trimmed line, which points into `buffer`. A signal gives an empty line. */
static struct reader read_answer(int signals, char buffer[MAX_ANSWER])
{
    poll(NULL, 0, SETTLE_MS);
    tcflush(STDIN_FILENO, TCIFLUSH);
    fputs("Answer, or just Enter for no: ", stderr);
    if (!wait_for_input(signals)) {
        fputc('\n', stderr);
        return reader_of("");
    }
    const ssize_t length = read(STDIN_FILENO, buffer, MAX_ANSWER);
    tcflush(STDIN_FILENO, TCIFLUSH);
    struct reader text = {buffer, length > 0 ? (size_t)length : 0};
    return reader_trimmed(reader_item(&text, '\n'));
}

static bool failed_after_refusals(const struct run_result *result, int status)
{
    if (result->failed || result->interrupted || result->typed_interrupt)
        return false;
    return status != 0 && result->summary.count > 0;
}

static void print_offer(int status, bool may_allow, bool may_unsandbox)
{
    error_report("the command failed with status %d after those refusals. Run it again?", status);
    if (may_allow)
        fputs("  allow        with the rules above, for that run\n", stderr);
    if (may_unsandbox)
        fputs("  unsandboxed  with NO SANDBOX, and with whatever it has just written to the "
              "workspace\n",
              stderr);
}

/* Reads and logs the answer, and returns the options that it stands for. */
static struct strings read_options(const struct run_log *log, const struct strings *rules,
                                   bool may_unsandbox)
{
    char buffer[MAX_ANSWER];
    AUTO_CLOSE const int signals = signals_block(NULL);
    const struct reader answer = read_answer(signals, buffer);
    struct strings options = {0};
    const char *outcome = "no";
    if (may_unsandbox && reader_is(answer, "unsandboxed")) {
        outcome = "unsandboxed";
        memory_strings_add(&options, "--enforcement=off");
    } else if (rules->count > 0 && reader_is(answer, "allow")) {
        outcome = "allow";
        for (size_t i = 0; i < rules->count; i++) {
            memory_strings_add(&options, "--allow");
            memory_strings_add(&options, rules->items[i]);
        }
    }
    audit_retry(&log->audit, outcome);
    return options;
}

struct strings retry_offer(const struct run *run, int status)
{
    const struct settings *settings = &run->config.loaded.settings;
    const struct strings no_retry = {0};
    if (!settings->offer_retry || !failed_after_refusals(&run->result, status))
        return no_retry;
    AUTO_STRINGS struct strings rules = summary_missing_rules(&run->result.summary);
    const bool may_unsandbox = !admin_forbids_unsandboxed(settings);
    if (rules.count == 0 && !may_unsandbox)
        return no_retry;
    if (!has_terminal())
        return no_retry;

    /* The offer refers to the summary, which --quiet has left out. */
    if (settings->quiet) {
        summary_print_refusals(&run->result.summary, run->log.file.text);
        summary_print_changes(&run->changed);
    }
    print_offer(status, rules.count > 0, may_unsandbox);
    return read_options(&run->log, &rules, may_unsandbox);
}
