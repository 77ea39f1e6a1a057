#include "launcher/diff/patch.h"

#include "launcher/diff/binary_patch.h"
#include "launcher/diff/content.h"
#include "launcher/diff/escape.h"
#include "launcher/review/git_query.h"
#include "launcher/util/print.h"

#include <ctype.h>
#include <stdarg.h>
#include <sys/param.h>
#include <sys/stat.h>

enum { CONTEXT = 3, SHORT_ID = 7, MAX_HEADING = 80, GIT_FILE_MODE = 0644, GIT_PROGRAM_MODE = 0755 };

struct printer {
    const struct report *report;
    struct patch_style style;
    struct patch_gaps *gaps;
};

static const char *code_of(const struct printer *printer, enum colour colour)
{
    return printer->style.has_colour ? print_colour_code(colour) : "";
}

static const char *reset_of(const struct printer *printer)
{
    return printer->style.has_colour ? PRINT_COLOUR_RESET : "";
}

static enum escape_level level_of(const struct printer *printer)
{
    return printer->style.is_terminal ? ESCAPE_INVISIBLE : ESCAPE_CONTROLS;
}

PRINTF_LIKE(2, 3) static void print_header(const struct printer *printer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs(code_of(printer, COLOUR_BOLD), stdout);
    vprintf(format, arguments);
    puts(reset_of(printer));
    va_end(arguments);
}

static unsigned git_mode(const struct tree_entry *entry)
{
    if (entry->kind == TREE_LINK)
        return S_IFLNK;
    return S_IFREG | (entry->mode & S_IXUSR ? GIT_PROGRAM_MODE : GIT_FILE_MODE);
}

/* Cuts the LF or CRLF off a line, and returns it. A CR just before a LF can overwrite nothing. */
static const char *cut_ending(struct reader *line)
{
    if (line->data[line->length - 1] != '\n')
        return "";
    line->length--;
    if (line->length == 0 || line->data[line->length - 1] != '\r')
        return "\n";
    line->length--;
    return "\r\n";
}

static bool needs_escapes(const struct line_diff *diff)
{
    for (struct line_range hunk = {0}; line_diff_next_hunk(diff, CONTEXT, &hunk);) {
        for (struct reader line; line_diff_take_line(diff, &hunk, &line);) {
            cut_ending(&line);
            if (escape_safe_length(line, ESCAPE_CONTROLS) < line.length)
                return true;
        }
    }
    return false;
}

static void print_hunk_line(const struct printer *printer, char sign, struct reader line)
{
    const char *ending = cut_ending(&line);
    const bool is_changed = sign != ' ';
    if (is_changed)
        fputs(code_of(printer, sign == '+' ? COLOUR_GREEN : COLOUR_RED), stdout);
    putchar(sign);
    escape_print(line, level_of(printer));
    if (*ending == '\r' && !printer->style.is_terminal)
        putchar('\r');
    if (*ending == '\r' && printer->style.is_terminal && is_changed)
        fputs("^M", stdout);
    puts(is_changed ? reset_of(printer) : "");
    if (!*ending)
        puts("\\ No newline at end of file");
}

static void print_range(char sign, size_t start, size_t end)
{
    printf(" %c%zu", sign, start + (end > start));
    if (end - start != 1)
        printf(",%zu", end - start);
}

/* Shortens the line that git shows after "@@" as git does, which splits no UTF-8 character. */
static struct reader shortened_heading(struct reader line)
{
    size_t length = MIN(line.length, MAX_HEADING);
    while (length > 0 && length < line.length && (line.data[length] & 0xc0) == 0x80)
        length--;
    while (length > 0 && isspace((unsigned char)line.data[length - 1]))
        length--;
    return (struct reader){line.data, length};
}

static void print_hunks(const struct printer *printer, const struct line_diff *diff)
{
    struct reader heading = {0};
    size_t searched = 0;
    for (struct line_range hunk = {0}; line_diff_next_hunk(diff, CONTEXT, &hunk);) {
        for (; searched < hunk.old_start; searched++) {
            const char first = diff->old.lines[searched].data[0];
            if (isalpha((unsigned char)first) || first == '_' || first == '$')
                heading = shortened_heading(diff->old.lines[searched]);
        }
        printf("%s@@", code_of(printer, COLOUR_CYAN));
        print_range('-', hunk.old_start, hunk.old_end);
        print_range('+', hunk.new_start, hunk.new_end);
        printf(" @@%s%s", reset_of(printer), heading.length ? " " : "");
        escape_print(heading, level_of(printer));
        putchar('\n');
        struct reader line;
        for (char sign; (sign = line_diff_take_line(diff, &hunk, &line));)
            print_hunk_line(printer, sign, line);
    }
}

static void print_modes_and_names(const struct printer *printer, const struct file_change *change)
{
    AUTO_FREE char *old_name = escape_name("a/", change->old_path);
    AUTO_FREE char *new_name = escape_name("b/", change->path);
    print_header(printer, "diff --git %s %s", old_name, new_name);
    if (!change->old) {
        print_header(printer, "new file mode %06o", git_mode(change->new));
    } else if (!change->new) {
        print_header(printer, "deleted file mode %06o", git_mode(change->old));
    } else if (git_mode(change->old) != git_mode(change->new)) {
        print_header(printer, "old mode %06o", git_mode(change->old));
        print_header(printer, "new mode %06o", git_mode(change->new));
    }
    if (change->status != CHANGE_RENAMED)
        return;
    AUTO_FREE char *from = escape_name("", change->old_path);
    AUTO_FREE char *to = escape_name("", change->path);
    print_header(printer, "similarity index 100%%");
    print_header(printer, "rename from %s", from);
    print_header(printer, "rename to %s", to);
}

static void print_index(const struct printer *printer, const struct file_change *change,
                        const struct content *content, int digits)
{
    const struct git_query format = {.is_sha256 = printer->report->is_sha256};
    char old[GIT_ID_SIZE];
    char new[GIT_ID_SIZE];
    git_query_hash(&format, "blob", buffer_bytes(&content->old), old);
    git_query_hash(&format, "blob", buffer_bytes(&content->new), new);
    if (!change->old)
        memset(old, '0', strlen(old));
    if (!change->new)
        memset(new, '0', strlen(new));
    if (change->old && change->new &&git_mode(change->old) == git_mode(change->new))
        print_header(printer, "index %.*s..%.*s %06o", digits, old, digits, new,
                     git_mode(change->new));
    else
        print_header(printer, "index %.*s..%.*s", digits, old, digits, new);
}

static void print_content(const struct printer *printer, const struct file_change *change,
                          const struct content *content)
{
    const bool is_text = content->form == CONTENT_TEXT;
    const bool is_escaped = is_text && needs_escapes(&content->lines);
    const bool is_read = content->form != CONTENT_TOO_LARGE;
    if (printer->style.encodes_binary && is_read && (!is_text || is_escaped)) {
        print_index(printer, change, content, GIT_ID_SIZE);
        puts("GIT binary patch");
        binary_patch_print(buffer_bytes(&content->new));
        binary_patch_print(buffer_bytes(&content->old));
        return;
    }
    if (is_read)
        print_index(printer, change, content, SHORT_ID);
    AUTO_FREE char *old =
        change->old ? escape_name("a/", change->old_path) : memory_string("/dev/null");
    AUTO_FREE char *new =
        change->new ? escape_name("b/", change->path) : memory_string("/dev/null");
    if (!is_text) {
        printf("Binary files %s and %s differ\n", old, new);
        printer->gaps->too_large += content->form != CONTENT_BINARY;
        return;
    }
    if (content->added + content->deleted == 0)
        return;
    print_header(printer, "--- %s%s", old, strchr(old, ' ') ? "\t" : "");
    print_header(printer, "+++ %s%s", new, strchr(new, ' ') ? "\t" : "");
    /* A line at this place makes `git apply` refuse the patch, which would write the escapes. */
    if (is_escaped)
        print_header(printer, "# Control characters are shown as \\xNN.");
    printer->gaps->escaped += is_escaped;
    print_hunks(printer, &content->lines);
}

/* Each side of the change is missing, a file or a link, and they are of one type. */
static bool print_file(const struct printer *printer, const struct file_change *change,
                       struct error *error)
{
    if (!change->old && !change->new)
        return true;
    AUTO_CONTENT struct content content = {0};
    if (!content_read(&printer->report->selection->store, change->old, change->new, &content,
                      error))
        return false;
    const bool is_same = change->old && change->new &&content.form == CONTENT_SAME;
    if (is_same && change->status != CHANGE_RENAMED &&
        git_mode(change->old) == git_mode(change->new))
        return true;
    print_modes_and_names(printer, change);
    if (!is_same)
        print_content(printer, change, &content);
    return true;
}

/* git shows a change of type as a deletion and an addition, and has no folders or FIFOs. */
static bool print_change(const struct printer *printer, struct file_change change,
                         struct error *error)
{
    if (!content_exists(change.old))
        change.old = NULL;
    if (!content_exists(change.new))
        change.new = NULL;
    if (change.status == CHANGE_OF_TYPE) {
        struct file_change deletion = change;
        deletion.new = NULL;
        if (!print_file(printer, &deletion, error))
            return false;
        change.old = NULL;
    }
    return print_file(printer, &change, error);
}

/* Tells whether "old mode" and "new mode" say all: that only execute bits changed, the owner's too.
 */
static bool git_shows_modes(unsigned old, unsigned new)
{
    const unsigned changed = old ^ new;
    return changed == 0 || ((changed & S_IXUSR) && !(changed & ~(S_IXUSR | S_IXGRP | S_IXOTH)));
}

/* Prints as comments what git's format cannot express. */
static void print_notes(const struct file_change *change)
{
    const struct tree_entry *old = change->old;
    const struct tree_entry *new = change->new;
    AUTO_FREE char *name = escape_name("", change->path);
    if (old && new && old->kind == new->kind) {
        if (old->mode != new->mode &&
            (!content_exists(old) || !git_shows_modes(old->mode, new->mode)))
            printf("# %s: mode changed from %04o to %04o\n", name, old->mode, new->mode);
        return;
    }
    if (old && !content_exists(old))
        printf("# %s: %s deleted\n", name, report_type_name(old));
    if (new && !content_exists(new))
        printf("# %s: %s created\n", name, report_type_name(new));
    if (new &&new->kind == TREE_FILE && (new->mode &(S_ISUID | S_ISGID | S_IWOTH)))
        printf("# %s: created with mode %04o\n", name, new->mode);
}

bool patch_print(const struct report *report, struct patch_style style, struct patch_gaps *gaps,
                 struct error *error)
{
    const struct printer printer = {report, style, gaps};
    for (size_t i = 0; i < report->file_count; i++)
        print_notes(&report->files[i]);
    for (size_t i = 0; i < report->file_count && !ferror(stdout); i++) {
        if (!print_change(&printer, report->files[i], error))
            return false;
    }
    return true;
}
