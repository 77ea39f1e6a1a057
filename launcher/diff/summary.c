#include "launcher/diff/summary.h"

#include "launcher/diff/content.h"
#include "launcher/diff/escape.h"
#include "launcher/util/print.h"

#include <sys/param.h>

enum {
    MAX_SKIPPED_NAMED = 5,
    STAT_MARGINS = 6, /* the spaces and the bar between the columns */
    MIN_NAME_WIDTH = 10,
    MIN_GRAPH_WIDTH = 6,
};

struct stat_row {
    char *name;
    bool is_binary;
    uint64_t added; /* lines or, for a binary file, its new size */
    uint64_t deleted;
};

struct stat_layout {
    int name_width;
    int number_width;
    int graph_width;
    uint64_t most_lines;
    bool has_colour;
};

/* A folder's name ends with a slash. */
static char *name_of(const struct file_change *change)
{
    const bool is_folder = tree_is_folder(change->new ? change->new : change->old);
    AUTO_FREE char *path = memory_format("%s%s", change->path, is_folder ? "/" : "");
    return escape_name("", path);
}

void summary_print_name_status(const struct report *report)
{
    for (size_t i = 0; i < report->file_count; i++) {
        const struct file_change *change = &report->files[i];
        AUTO_FREE char *name = name_of(change);
        AUTO_FREE char *old_name = escape_name("", change->old_path);
        if (change->status == CHANGE_RENAMED)
            printf("R100\t%s\t%s\n", old_name, name);
        else
            printf("%c\t%s\n", change->status, name);
    }
}

/* Returns "OLD => NEW", with the folders that both names share written once, outside braces. */
static char *name_of_rename(const struct file_change *change)
{
    AUTO_FREE char *old = escape_name("", change->old_path);
    AUTO_FREE char *new = escape_name("", change->path);
    const int old_length = (int)strlen(old);
    const int new_length = (int)strlen(new);
    const int shorter = *old == '"' || *new == '"' ? 0 : MIN(old_length, new_length);
    int start = 0;
    for (int i = 0; i < shorter && old[i] == new[i]; i++) {
        if (old[i] == '/')
            start = i + 1;
    }
    /* The shared end may begin with the slash that ends the shared start. */
    const int room = shorter - start + (start > 0);
    int end = 0;
    for (int i = 1; i <= room && old[old_length - i] == new[new_length - i]; i++) {
        if (old[old_length - i] == '/')
            end = i;
    }
    if (start + end == 0)
        return memory_format("%s => %s", old, new);
    return memory_format("%.*s{%.*s => %.*s}%s", start, old, MAX(old_length - start - end, 0),
                         old + start, MAX(new_length - start - end, 0), new + start,
                         old + old_length - end);
}

static bool fill_row(const struct report *report, const struct file_change *change,
                     struct stat_row *out, struct error *error)
{
    AUTO_CONTENT struct content content = {0};
    if (!content_read(&report->selection->store, change->old, change->new, &content, error))
        return false;
    out->name = change->status == CHANGE_RENAMED ? name_of_rename(change) : name_of(change);
    if (content.form == CONTENT_SAME)
        return content_is_binary(&report->selection->store, change->new, &out->is_binary, error);
    out->is_binary = content.form != CONTENT_TEXT;
    out->added = out->is_binary ? content_size(change->new) : content.added;
    out->deleted = out->is_binary ? content_size(change->old) : content.deleted;
    return true;
}

static int count_digits(uint64_t number)
{
    return snprintf(NULL, 0, "%" PRIu64, number);
}

/* As in git, the graph gets up to three eighths of a line that is too short for everything. */
static struct stat_layout lay_out(const struct stat_row *rows, size_t count, int columns)
{
    struct stat_layout layout = {0};
    for (const struct stat_row *row = rows; row < rows + count; row++) {
        layout.name_width = MAX(layout.name_width, (int)strlen(row->name));
        if (row->is_binary) {
            const int sizes = count_digits(row->added) + count_digits(row->deleted);
            layout.number_width = (int)strlen("Bin");
            layout.graph_width = MAX(layout.graph_width, sizes + (int)strlen(" ->  bytes"));
        } else {
            layout.most_lines = MAX(layout.most_lines, row->added + row->deleted);
        }
    }
    layout.number_width = MAX(layout.number_width, count_digits(layout.most_lines));
    layout.graph_width = MAX(layout.graph_width, (int)layout.most_lines);
    const int fixed = layout.number_width + STAT_MARGINS;
    columns = MAX(columns, fixed + MIN_NAME_WIDTH + MIN_GRAPH_WIDTH);
    if (layout.name_width + fixed + layout.graph_width <= columns)
        return layout;
    const int share = columns * 3 / 8 - fixed;
    if (layout.graph_width > share)
        layout.graph_width = MAX(share, MIN_GRAPH_WIDTH);
    layout.name_width = MIN(layout.name_width, columns - fixed - layout.graph_width);
    layout.graph_width = columns - fixed - layout.name_width;
    return layout;
}

static uint64_t scaled(const struct stat_layout *layout, uint64_t lines)
{
    if (lines == 0 || layout->most_lines <= (uint64_t)layout->graph_width)
        return lines;
    return 1 + lines * (uint64_t)(layout->graph_width - 1) / MAX(layout->most_lines, 1);
}

static void print_bar(const struct stat_layout *layout, char sign, uint64_t length)
{
    const bool has_colour = layout->has_colour && length > 0;
    if (has_colour)
        fputs(print_colour_code(sign == '+' ? COLOUR_GREEN : COLOUR_RED), stdout);
    for (; length > 0; length--)
        putchar(sign);
    if (has_colour)
        fputs(PRINT_COLOUR_RESET, stdout);
}

static void print_row(const struct stat_layout *layout, const struct stat_row *row)
{
    const int excess = (int)strlen(row->name) - layout->name_width;
    const char *dots = excess > 0 ? "..." : "";
    const char *name = excess > 0 ? row->name + excess + strlen(dots) : row->name;
    if (excess > 0 && strchr(name, '/'))
        name = strchr(name, '/');
    printf(" %s%-*s | ", dots, layout->name_width - (int)strlen(dots), name);
    if (row->is_binary) {
        printf("%*s", layout->number_width, "Bin");
        if (row->added + row->deleted > 0)
            printf(" %" PRIu64 " -> %" PRIu64 " bytes", row->deleted, row->added);
        putchar('\n');
        return;
    }
    const uint64_t lines = row->added + row->deleted;
    printf("%*" PRIu64 "%s", layout->number_width, lines, lines ? " " : "");
    const uint64_t length = MAX(scaled(layout, lines), row->added && row->deleted ? 2U : 0U);
    const uint64_t plus = row->added < row->deleted ? scaled(layout, row->added)
                                                    : length - scaled(layout, row->deleted);
    print_bar(layout, '+', plus);
    print_bar(layout, '-', length - plus);
    putchar('\n');
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static void print_rows(const struct stat_row *rows, size_t count, int columns, bool has_colour)
{
    struct stat_layout layout = lay_out(rows, count, columns);
    layout.has_colour = has_colour;
    uint64_t added = 0;
    uint64_t deleted = 0;
    for (const struct stat_row *row = rows; row < rows + count; row++) {
        print_row(&layout, row);
        added += row->is_binary ? 0 : row->added;
        deleted += row->is_binary ? 0 : row->deleted;
    }
    printf(" %zu file%s changed", count, plural(count));
    if (added > 0 || deleted == 0)
        printf(", %" PRIu64 " insertion%s(+)", added, plural(added));
    if (deleted > 0 || added == 0)
        printf(", %" PRIu64 " deletion%s(-)", deleted, plural(deleted));
    putchar('\n');
}

bool summary_print_stat(const struct report *report, int columns, bool has_colour,
                        struct error *error)
{
    if (report->file_count == 0)
        return true;
    AUTO_FREE struct stat_row *rows = memory_zeroed(report->file_count * sizeof *rows);
    bool ok = true;
    for (size_t i = 0; ok && i < report->file_count; i++)
        ok = fill_row(report, &report->files[i], &rows[i], error);
    if (ok)
        print_rows(rows, report->file_count, columns, has_colour);
    for (size_t i = 0; i < report->file_count; i++)
        free(rows[i].name);
    return ok;
}

void summary_print_git(const struct report *report, FILE *stream, const char *prefix)
{
    for (size_t i = 0; i < report->git_folder_count; i++) {
        const struct git_folder_change *folder = &report->git_folders[i];
        AUTO_FREE char *name = escape_name("", folder->path);
        for (size_t j = 0; j < folder->events.count; j++)
            fprintf(stream, "%s%s: %s\n", prefix, name, folder->events.items[j].text);
    }
}

void summary_print_skipped(const struct report *report, FILE *stream, const char *prefix)
{
    const size_t count = report->skipped.count;
    if (count == 0)
        return;
    fprintf(stream, "%snot in the snapshots:", prefix);
    for (size_t i = 0; i < MIN(count, MAX_SKIPPED_NAMED); i++) {
        const struct difference *skipped = &report->skipped.items[i];
        AUTO_FREE char *name = escape_name("", report_relative(report, skipped->path));
        fprintf(stream, "%s %s (%s)", i ? "," : "", name, tree_skip_name(skipped->new.skip));
    }
    if (count > MAX_SKIPPED_NAMED)
        fprintf(stream, ", and %zu more that --json lists", count - MAX_SKIPPED_NAMED);
    fputc('\n', stream);
}
