/* `sbx-net diff`: shows what a run changed. */
#include "launcher/commands/commands.h"
#include "launcher/commands/shared.h"
#include "launcher/diff/content.h"
#include "launcher/diff/json.h"
#include "launcher/diff/pager.h"
#include "launcher/diff/patch.h"
#include "launcher/diff/summary.h"
#include "launcher/review/journal.h"

#include <sys/ioctl.h>

enum { DEFAULT_COLUMNS = 80 };

static const struct usage USAGE = {
    "diff",
    "Usage: sbx-net diff [OPTIONS] [RUN] [-- PATH...]\n"
    "Shows what a run changed in its workspace. The default is this project's latest run.\n",
    false,
    COMMANDS_USAGE_STATUS,
};

struct diff_options {
    bool stat;
    bool name_status;
    bool binary;
    bool json;
};

static const struct option_spec OPTIONS[] = {
    {"stat", NULL, options_flag, offsetof(struct diff_options, stat),
     .help = "count the changed lines of each file"},
    {"name-status", NULL, options_flag, offsetof(struct diff_options, name_status),
     .help = "list the changed files"},
    {"binary", NULL, options_flag, offsetof(struct diff_options, binary),
     .help = "encode binary files and control characters, for git apply"},
    {0},
};

static const char *state_of(const struct selection *selection)
{
    if (catalog_last(&selection->snapshots, SNAPSHOT_AFTER))
        return "ended";
    return selection->is_live ? "live" : "killed";
}

static void report_state(const struct selection *selection)
{
    const char *name = selection->run.name;
    if (selection->is_elsewhere)
        error_report("run %s was in %s", name, selection->run.workspace);
    if (catalog_last(&selection->snapshots, SNAPSHOT_AFTER))
        return;
    if (selection->is_live)
        error_report("run %s is still live, so these are its changes so far", name);
    else
        error_report("run %s has no snapshot from its end, as when it is killed, so later edits "
                     "cannot be told from its own",
                     name);
}

static void report_gaps(const struct patch_gaps *gaps, bool is_terminal)
{
    if (gaps->too_large > 0)
        error_report("files of over %d MiB or %d lines are shown as binary: %" PRIu64,
                     CONTENT_MAX_MIB, LINE_DIFF_MAX_LINES, gaps->too_large);
    if (gaps->escaped > 0 && !is_terminal)
        error_report("files whose control characters are shown as \\xNN: %" PRIu64
                     "\nFor a patch that git apply takes, add --binary.",
                     gaps->escaped);
}

static int count_columns(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0)
        return DEFAULT_COLUMNS;
    return size.ws_col ? size.ws_col : DEFAULT_COLUMNS;
}

/* What goes to stderr is printed last, as a pager would scroll it away. */
static bool print_text(const struct config *config, const struct report *report,
                       const struct diff_options *options, struct error *error)
{
    const struct patch_style style = {isatty(STDOUT_FILENO), print_wants_colour(), options->binary};
    const int columns = count_columns();
    const bool has_changes = report->file_count + report->git_folder_count > 0;
    struct pager pager = {0};
    if (style.is_terminal && has_changes)
        pager = pager_start(config, &report->selection->run);
    struct patch_gaps gaps = {0};
    bool ok = true;
    if (options->name_status) {
        summary_print_name_status(report);
    } else if (options->stat) {
        ok = summary_print_stat(report, columns, style.has_colour, error);
        summary_print_git(report, stdout, " ");
        summary_print_skipped(report, stdout, " ");
    } else {
        summary_print_git(report, stdout, "# ");
        ok = patch_print(report, style, &gaps, error);
    }
    fflush(stdout);
    pager_finish(&pager);
    if (options->name_status)
        summary_print_git(report, stderr, "sbx-net: ");
    if (!options->stat)
        summary_print_skipped(report, stderr, "sbx-net: ");
    report_gaps(&gaps, style.is_terminal);
    return ok;
}

static bool show_run(const struct config *config, const char *name, const struct strings *typed,
                     const struct diff_options *options, struct error *error)
{
    AUTO_LIVE_RUNS struct live_runs live = journal_live_runs(&config->xdg);
    AUTO_SELECTION struct selection selection = {0};
    if (!selection_find(config, name, SELECT_LATEST_RUN, &live.names, &selection, error))
        return false;
    AUTO_STRINGS struct strings paths = {0};
    if (!selection_paths(&selection, typed, &paths, error))
        return false;
    struct snapshot end;
    if (!selection_end(&selection, &end, error))
        return false;
    AUTO_REPORT struct report report = {0};
    if (!report_build(&selection, &end, &paths, &report, error))
        return false;
    bool ok;
    if (options->json)
        ok = diff_json_print(&report, state_of(&selection), error);
    else
        ok = print_text(config, &report, options, error);
    report_state(&selection);
    return ok;
}

int commands_diff(char *const *arguments)
{
    AUTO_CONFIG struct config config = {0};
    struct diff_options options = {0};
    const struct option_group groups[] = {{"Options", OPTIONS, .target = &options},
                                          {NULL, SHARED_JSON_OPTION, .target = &options.json},
                                          {0}};
    AUTO_STRINGS struct strings paths = {0};
    AUTO_STRINGS struct strings runs = options_parse_with_paths(&USAGE, groups, arguments, &paths);
    if (runs.count > 1)
        options_fail(&USAGE, "name at most one run, and put paths after --");
    if (options.stat + options.name_status + options.binary + options.json > 1)
        options_fail(&USAGE, "choose one of --stat, --name-status, --binary and --json");
    struct error error;
    if (!config_load(&config, CONFIG_PERSONAL, NULL, &error))
        return shared_fail(&error);
    if (!show_run(&config, runs.count ? runs.items[0] : NULL, &paths, &options, &error))
        return shared_fail(&error);
    return 0;
}
