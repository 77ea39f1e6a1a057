#include "launcher/review/protect_prompt.h"

#include "common/text.h"
#include "launcher/util/line_diff.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <termios.h>

enum {
    MAX_LINE = 240, /* bytes shown of one line */
    CONTEXT = 2,
    SETTLE_MS =
        500, /* Input until then is dropped: typed-ahead keys, and the terminal's replies. */
    MAX_ANSWER = 32,
};

struct printer {
    size_t lines_left;
    bool is_cut;
};

static void print_diff_line(struct printer *printer, char sign, struct reader line)
{
    if (printer->lines_left == 0) {
        printer->is_cut |= sign != ' ';
        return;
    }
    printer->lines_left--;
    line = reader_item(&line, '\n');
    const bool is_long = line.length > MAX_LINE;
    char shown[TEXT_ESCAPED_SIZE(MAX_LINE)];
    text_escape(line.data, is_long ? MAX_LINE : line.length, shown, sizeof shown);
    fprintf(stderr, "    %c %s%s\n", sign, shown, is_long ? "..." : "");
    printer->is_cut |= is_long && sign != ' ';
}

static void print_diff(struct printer *printer, struct reader old, struct reader new)
{
    AUTO_LINE_DIFF struct line_diff diff;
    if (!line_diff_compute(old, new, &diff)) {
        printer->is_cut = true;
        return;
    }
    struct line_range hunk = {0};
    for (bool is_first = true; line_diff_next_hunk(&diff, CONTEXT, &hunk); is_first = false) {
        if (!is_first)
            print_diff_line(printer, ' ', reader_of("..."));
        struct reader line;
        for (char sign; (sign = line_diff_take_line(&diff, &hunk, &line));)
            print_diff_line(printer, sign, line);
    }
}

static const char *type_of(const struct protect_file *file)
{
    if (S_ISDIR(file->mode))
        return "folder";
    if (S_ISLNK(file->mode))
        return "link";
    return S_ISREG(file->mode) ? "file" : "special file";
}

static struct reader content_of(const struct protect_file *file)
{
    return file ? buffer_bytes(&file->content) : reader_of("");
}

void protect_prompt_show(const struct protect_file *before, const struct protect_file *now,
                         size_t *lines_left)
{
    if (before && now && before->mode != now->mode)
        fprintf(stderr, "    was a %s with mode %o\n", type_of(before), before->mode & ALLPERMS);
    if (now && (!before || before->mode != now->mode))
        fprintf(stderr, "    is a %s with mode %o\n", type_of(now), now->mode & ALLPERMS);
    if (now && now->is_unread) {
        fputs("    NOT SHOWN, as it is too large or cannot be read\n", stderr);
        return;
    }
    struct printer printer = {.lines_left = *lines_left};
    if (!reader_equals(content_of(before), content_of(now)))
        print_diff(&printer, content_of(before), content_of(now));
    *lines_left = printer.lines_left;
    if (printer.is_cut)
        fputs("    NOT ALL IS SHOWN: read the file before you keep it\n", stderr);
}

static int open_terminating_signals(void)
{
    static const int SIGNALS[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++)
        sigaddset(&set, SIGNALS[i]);
    return signalfd(-1, &set, SFD_CLOEXEC);
}

/* The signal stays pending, so a later question of this process ends at once too. */
enum protect_answer protect_prompt_ask(void)
{
    AUTO_CLOSE const int signals = open_terminating_signals();
    struct pollfd watched[] = {{signals, POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}};
    if (signals < 0)
        return ANSWER_INTERRUPTED;
    if (poll(watched, 1, SETTLE_MS) != 0)
        return ANSWER_INTERRUPTED;
    tcflush(STDIN_FILENO, TCIFLUSH);
    fputs("Type keep, or just Enter to put it back and save this version: ", stderr);
    poll(watched, COUNT_OF(watched), -1);
    char buffer[MAX_ANSWER];
    ssize_t length = 0;
    if (watched[1].revents && !watched[0].revents)
        length = read(STDIN_FILENO, buffer, sizeof buffer);
    tcflush(STDIN_FILENO, TCIFLUSH);
    if (length <= 0) {
        fputc('\n', stderr);
        return ANSWER_INTERRUPTED;
    }
    struct reader text = {buffer, (size_t)length};
    return reader_is(reader_trimmed(reader_item(&text, '\n')), "keep") ? ANSWER_KEEP
                                                                       : ANSWER_PUT_BACK;
}
