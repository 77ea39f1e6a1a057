#include "launcher/review/protect_prompt.h"

#include "common/text.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <termios.h>

enum {
    MAX_LINE = 240,      /* bytes shown of one line */
    MAX_COMPARED = 2000, /* Of lines past this many, none counts as common to both versions. */
    CONTEXT = 2,
    SETTLE_MS =
        500, /* Input until then is dropped: typed-ahead keys, and the terminal's replies. */
    MAX_ANSWER = 32,
};

struct lines {
    struct reader items[MAX_COMPARED];
    size_t count;
    struct reader rest;
};

struct printer {
    size_t lines_left;
    bool is_cut;
};

/* Takes a line with its newline, so that a missing last newline is a difference. */
static struct reader take_line(struct reader *text)
{
    struct reader line = *text;
    reader_item(text, '\n');
    line.length -= text->length;
    return line;
}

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

/* Drops the lines that both texts start with, except the last few. */
static void skip_common_start(struct reader *old, struct reader *new)
{
    struct reader old_ahead = *old;
    struct reader new_ahead = *new;
    for (size_t count = 1; old_ahead.length > 0; count++) {
        if (!reader_equals(take_line(&old_ahead), take_line(&new_ahead)))
            return;
        if (count <= CONTEXT)
            continue;
        take_line(old);
        take_line(new);
    }
}

static struct lines *split(struct reader text)
{
    struct lines *lines = memory_zeroed(sizeof *lines);
    while (text.length > 0 && lines->count < MAX_COMPARED)
        lines->items[lines->count++] = take_line(&text);
    lines->rest = text;
    return lines;
}

/* Cell [i][j] is the length of the longest common subsequence from those two lines on. */
static uint16_t *count_common(const struct lines *old, const struct lines *new)
{
    const size_t width = new->count + 1;
    uint16_t *common = memory_zeroed((old->count + 1) * width * sizeof *common);
    for (size_t i = old->count; i-- > 0;) {
        for (size_t j = new->count; j-- > 0;) {
            uint16_t *cell = &common[i * width + j];
            if (reader_equals(old->items[i], new->items[j]))
                *cell = cell[width + 1] + 1;
            else
                *cell = cell[width] > cell[1] ? cell[width] : cell[1];
        }
    }
    return common;
}

static void print_diff(struct printer *printer, struct reader old_text, struct reader new_text)
{
    skip_common_start(&old_text, &new_text);
    AUTO_FREE struct lines *old = split(old_text);
    AUTO_FREE struct lines *new = split(new_text);
    AUTO_FREE uint16_t *common = count_common(old, new);
    const size_t width = new->count + 1;
    size_t unchanged = 0;
    for (size_t i = 0, j = 0; i < old->count || j < new->count;) {
        const bool has_both = i < old->count && j < new->count;
        if (has_both && reader_equals(old->items[i], new->items[j])) {
            if (++unchanged <= CONTEXT + 1)
                print_diff_line(printer, ' ',
                                unchanged > CONTEXT ? reader_of("...") : old->items[i]);
            i++;
            j++;
            continue;
        }
        unchanged = 0;
        if (has_both ? common[(i + 1) * width + j] >= common[i * width + j + 1] : i < old->count)
            print_diff_line(printer, '-', old->items[i++]);
        else
            print_diff_line(printer, '+', new->items[j++]);
    }
    printer->is_cut |= !reader_equals(old->rest, new->rest);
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
