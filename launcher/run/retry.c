#include "launcher/run/retry.h"

#include "launcher/config/admin.h"
#include "launcher/supervisor/signals.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <termios.h>

/* What was typed ahead, and what the command has made the terminal reply, is thrown away after
 * this. */
enum { SETTLE_MS = 500, MAX_ANSWER = 32 };

static bool has_terminal(void)
{
    return isatty(STDIN_FILENO) && isatty(STDERR_FILENO) && tcgetpgrp(STDIN_FILENO) == getpgrp();
}

/* Any signal but a resize or a wake-up counts as no. */
static struct reader read_answer(int signals, char buffer[MAX_ANSWER])
{
    poll(NULL, 0, SETTLE_MS);
    tcflush(STDIN_FILENO, TCIFLUSH);
    fputs("Answer, or just Enter for no: ", stderr);
    struct pollfd watched[] = {{STDIN_FILENO, POLLIN, 0}, {signals, POLLIN, 0}};
    while (poll(watched, COUNT_OF(watched), -1) > 0 && watched[1].revents) {
        struct signalfd_siginfo info;
        if (read(signals, &info, sizeof info) < 0 ||
            (info.ssi_signo != SIGWINCH && info.ssi_signo != SIGCONT)) {
            fputc('\n', stderr);
            return reader_of("");
        }
    }
    const ssize_t length = read(STDIN_FILENO, buffer, MAX_ANSWER);
    tcflush(STDIN_FILENO, TCIFLUSH);
    struct reader text = {buffer, length > 0 ? (size_t)length : 0};
    return reader_trimmed(reader_item(&text, '\n'));
}

struct strings retry_offer(const struct run *run, int status)
{
    const struct settings *settings = &run->config.loaded.settings;
    const struct run_result *result = &run->result;
    struct strings options = {0};
    AUTO_STRINGS struct strings rules = summary_missing_rules(&result->summary);
    const bool may_unsandbox = !admin_forbids_unsandboxed(settings);
    if (!settings->offer_retry || status == 0 || result->failed || result->interrupted ||
        result->typed_interrupt || result->summary.count == 0 ||
        (rules.count == 0 && !may_unsandbox) || !has_terminal())
        return options;

    if (settings->quiet) {
        summary_print_refusals(&result->summary, run->log.file.text);
        summary_print_changes(&run->changed);
    }
    error_report("the command failed with status %d after those refusals. Run it again?", status);
    if (rules.count > 0)
        fputs("  allow        with the rules above, for that run\n", stderr);
    if (may_unsandbox)
        fputs("  unsandboxed  with NO SANDBOX, and with whatever it has just written to the "
              "workspace\n",
              stderr);
    char buffer[MAX_ANSWER];
    AUTO_CLOSE const int signals = signals_block(NULL);
    const struct reader answer = read_answer(signals, buffer);
    const bool bare = may_unsandbox && reader_is(answer, "unsandboxed");
    if (bare)
        memory_strings_add(&options, "--enforcement=off");
    for (size_t i = 0; reader_is(answer, "allow") && i < rules.count; i++) {
        memory_strings_add(&options, "--allow");
        memory_strings_add(&options, rules.items[i]);
    }
    audit_retry(&run->log.audit, bare ? "unsandboxed" : options.count ? "allow" : "no");
    return options;
}
