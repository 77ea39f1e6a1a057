#include "launcher/commands/undo_report.h"

#include "launcher/util/print.h"

#include <time.h>

enum { MAX_LINES = 40 };

/* A list that is cut after some lines. */
struct listing {
    size_t limit;
    size_t count;
};

static bool has_room(struct listing *listing)
{
    return ++listing->count <= listing->limit;
}

static void end_listing(struct listing *listing)
{
    if (listing->count > listing->limit)
        print_line("  and %zu more (--dry-run lists all)", listing->count - listing->limit);
    listing->count = 0;
}

static void print_heading(const struct undo *undo)
{
    const struct snapshot_run *run = &undo->selection->run;
    char time[PRINT_CELL_SIZE];
    struct tm parts;
    strftime(time, sizeof time, "%F %T",
             localtime_r(&(time_t){undo->target.time_ms / 1000}, &parts));
    print_line("Run %s in %s: %s", run->name, run->workspace, run->command);
    if (undo->request->is_redo)
        print_line("Back to before the undo of %s:", time);
    else if (undo->target.kind == SNAPSHOT_BEFORE)
        print_line("Back to before the run, %s:", time);
    else
        print_line("Back to the snapshot of %s:", time);
}

static bool is_in_git_folder(const struct snapshot_run *run, const char *path)
{
    return strstr(path, "/.git/") || (*run->repository && path_within(path, run->repository));
}

static const char *verb_of(const struct difference *step)
{
    if (!step->has_new)
        return "remove";
    return step->has_old ? "revert" : "restore";
}

static void print_steps(const struct undo *undo, struct listing *listing)
{
    const struct snapshot_run *run = &undo->selection->run;
    const struct differences *steps = &undo->plan.steps;
    for (size_t i = 0; i < steps->count; i++) {
        const struct difference *step = &steps->items[i];
        if (is_in_git_folder(run, step->path) || !has_room(listing))
            continue;
        const bool is_folder = tree_is_folder(step->has_new ? &step->new : &step->old);
        print_line("  %-7s  %s%s", verb_of(step), selection_relative(run, step->path),
                   is_folder ? "/" : "");
    }
    end_listing(listing);
}

static void print_lines(const char *label, const struct strings *lines, struct listing *listing)
{
    for (size_t i = 0; i < lines->count; i++) {
        if (has_room(listing))
            print_line("  %-7s  %s", label, lines->items[i]);
    }
    end_listing(listing);
}

static void print_git_steps(const struct undo *undo, struct listing *listing)
{
    static const char *const NAMED[] = {"HEAD", "index", "config"};
    const struct snapshot_run *run = &undo->selection->run;
    const struct plan *plan = &undo->plan;
    print_lines("git", &plan->git_changes, listing);
    size_t others = plan->first_steps.count;
    for (size_t i = 0; i < plan->steps.count; i++) {
        const struct difference *step = &plan->steps.items[i];
        if (!is_in_git_folder(run, step->path))
            continue;
        bool is_named = strstr(step->path, "/hooks/") != NULL;
        for (size_t j = 0; j < COUNT_OF(NAMED); j++)
            is_named |=
                strcmp(basename(step->path), NAMED[j]) == 0 && !strstr(step->path, "/logs/");
        if (!is_named)
            others++;
        else if (has_room(listing))
            print_line("  git      %s %s", verb_of(step), selection_relative(run, step->path));
    }
    end_listing(listing);
    if (others > 0)
        print_line("  git      change %zu other file%s in .git, such as objects and logs", others,
                   others == 1 ? "" : "s");
}

static bool add_skipped(const struct undo *undo, const struct snapshot *snapshot,
                        struct strings *lines, struct error *error)
{
    AUTO_DIFFERENCES struct differences skipped = {0};
    if (!compare_list_skipped(&undo->selection->store, snapshot, &skipped, error))
        return false;
    for (size_t i = 0; i < skipped.count; i++) {
        const struct difference *item = &skipped.items[i];
        AUTO_FREE char *line =
            memory_format("%s (%s)", selection_relative(&undo->selection->run, item->path),
                          tree_skip_name(item->new.skip));
        if (compare_selects(undo->request->paths, item->path))
            memory_strings_add(lines, line);
    }
    return true;
}

static bool print_skipped(const struct undo *undo, struct listing *listing, struct error *error)
{
    AUTO_STRINGS struct strings lines = {0};
    if (!add_skipped(undo, &undo->target, &lines, error))
        return false;
    if (!add_skipped(undo, &undo->current, &lines, error))
        return false;
    memory_strings_sort(&lines);
    for (size_t i = 0; i < lines.count; i++) {
        const bool is_repeat = i > 0 && strcmp(lines.items[i], lines.items[i - 1]) == 0;
        if (!is_repeat && has_room(listing))
            print_line("  skipped  %s", lines.items[i]);
    }
    end_listing(listing);
    return true;
}

bool undo_report_plan(const struct undo *undo, bool is_whole, struct error *error)
{
    struct listing listing = {.limit = is_whole ? SIZE_MAX : MAX_LINES};
    print_heading(undo);
    print_steps(undo, &listing);
    print_git_steps(undo, &listing);
    print_lines("leave", &undo->plan.left_alone, &listing);
    const bool printed = print_skipped(undo, &listing, error);
    fflush(stdout);
    return printed;
}

void undo_report_conflicts(const struct undo *undo, bool is_forced)
{
    const struct strings *conflicts = &undo->plan.conflicts;
    const char *event = undo->request->is_redo ? "the undo" : "the run ended";
    for (size_t i = 0; i < conflicts->count && i < MAX_LINES; i++)
        error_report("%s has changed since %s",
                     selection_relative(&undo->selection->run, conflicts->items[i]), event);
    if (conflicts->count > MAX_LINES)
        error_report("so have %zu more paths", conflicts->count - MAX_LINES);
    if (is_forced)
        return;
    if (undo->request->is_redo)
        error_report("nothing was changed. To replace these too, add --force.");
    else
        error_report("nothing was changed. Name other paths after --, or add --force to replace "
                     "these too; sbx-net redo brings them back.");
}
