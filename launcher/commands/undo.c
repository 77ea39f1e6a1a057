/* `sbx-net undo` and `sbx-net redo`. */
#include "launcher/snapshot/undo.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/shared.h"
#include "launcher/commands/undo_report.h"
#include "launcher/review/journal.h"
#include "launcher/snapshot/worker.h"
#include "launcher/util/moment.h"

enum { STATUS_NOT_DONE = 1 };

struct undo_options {
    bool yes;
    bool is_dry_run;
    bool is_forced;
    int64_t at_ms;
};

static const struct usage UNDO_USAGE = {
    "undo",
    "Usage: sbx-net undo [OPTIONS] [RUN] [-- PATH...]\n"
    "Takes back what a run changed: by default, the latest run here that has snapshots.\n"
    "It shows what it will do, and asks. `sbx-net redo` takes the undo back.\n\n"
    "  sbx-net undo\n"
    "  sbx-net undo -- src/main.c\n"
    "  sbx-net undo --at 14:30\n",
    false,
    COMMANDS_USAGE_STATUS,
};

static const struct usage REDO_USAGE = {
    "redo",
    "Usage: sbx-net redo [OPTIONS] [RUN]\n"
    "Takes back the latest undo. It shows what it will do, and asks.\n",
    false,
    COMMANDS_USAGE_STATUS,
};

#define FIELD(name) offsetof(struct undo_options, name)

static const struct option_spec OPTIONS[] = {
    {"yes", NULL, options_flag, FIELD(yes), .help = "do not ask"},
    {"dry-run", NULL, options_flag, FIELD(is_dry_run), .help = "only show what would be done"},
    {"force", NULL, options_flag, FIELD(is_forced),
     .help = "also replace paths that have changed since"},
    {"at", "TIME", moment_parse_end, FIELD(at_ms),
     .help = "go back only to the snapshot of a time (14:30) or an age (20m)"},
    {0},
};

enum { REDO_OPTION_COUNT = 3 };

struct command {
    const struct usage *usage;
    struct undo_options options;
    struct undo_request request;
    struct config config;
    struct selection selection;
    struct strings paths;
};

static int stop(const struct error *error)
{
    error_report("%s", error->text);
    return STATUS_NOT_DONE;
}

/* A run anywhere in the checkout shares its index and its branch. */
static bool check_no_live_run(const struct command *command, struct error *error)
{
    const struct snapshot_run *run = &command->selection.run;
    AUTO_LIVE_RUNS struct live_runs live = journal_live_runs(&command->config.xdg);
    for (size_t i = 0; i < live.names.count; i++) {
        const char *workspace = live.workspaces.items[i];
        if (path_within(workspace, run->checkout) || path_within(run->workspace, workspace))
            return error_set(error, "run %s is live in %s; end it first", live.names.items[i],
                             workspace);
    }
    return true;
}

static bool prepare(struct command *command, struct undo *out, struct error *error)
{
    if (!check_no_live_run(command, error))
        return false;
    if (!undo_prepare(&command->selection, &command->request, out, error))
        return false;
    /* A run may have started while we waited for the lock. */
    return check_no_live_run(command, error);
}

static int apply(const struct command *command, struct undo *undo)
{
    struct error error;
    AUTO_STRINGS struct strings moved_aside = {0};
    const bool applied = undo_apply(undo, &moved_aside, &error);
    for (size_t i = 0; i < moved_aside.count; i++)
        error_report("what was in the way is in no snapshot, and is now %s",
                     selection_relative(&command->selection.run, moved_aside.items[i]));
    if (!applied) {
        error_report("%s\nNothing is lost. To finish, run the same %s again.", error.text,
                     command->usage->command);
        return STATUS_NOT_DONE;
    }
    if (plan_is_empty(&undo->plan))
        print_line("There is nothing to %s.", command->usage->command);
    else
        print_line(command->request.is_redo ? "Redone."
                                            : "Undone. To take this back: sbx-net redo");
    return 0;
}

/* The store is not locked during the question, and the files can change meanwhile. */
static int ask_and_apply(struct command *command, struct undo *shown)
{
    AUTO_PLAN struct plan agreed = shown->plan;
    shown->plan = (struct plan){0};
    undo_free(shown);
    if (!isatty(STDIN_FILENO))
        options_fail(command->usage, "there is no terminal to ask on; to go ahead, add --yes");
    if (!shared_confirm(command->request.is_redo ? "Redo this?" : "Undo this?"))
        return STATUS_NOT_DONE;
    struct error error;
    AUTO_UNDO struct undo undo = {0};
    if (!prepare(command, &undo, &error))
        return stop(&error);
    if (!plan_equals(&agreed, &undo.plan))
        return stop(&(struct error){
            "files have changed since you were asked, so nothing was done; try again"});
    return apply(command, &undo);
}

static int show_and_apply(struct command *command)
{
    const struct undo_options *options = &command->options;
    struct error error;
    AUTO_UNDO struct undo undo = {0};
    if (!prepare(command, &undo, &error))
        return stop(&error);
    if (!undo_report_plan(&undo, options->is_dry_run, &error))
        return stop(&error);
    if (undo.was_killed)
        error_report("the run has no snapshot of its end, as after a kill, so this cannot tell "
                     "later edits from the run's");
    if (undo.plan.conflicts.count > 0) {
        undo_report_conflicts(&undo, options->is_forced);
        if (!options->is_forced)
            return STATUS_NOT_DONE;
    }
    if (options->is_dry_run && plan_is_empty(&undo.plan))
        print_line("There is nothing to %s.", command->usage->command);
    if (options->is_dry_run)
        return 0;
    if (options->yes || plan_is_empty(&undo.plan))
        return apply(command, &undo);
    return ask_and_apply(command, &undo);
}

static bool select_run(struct command *command, const char *name, struct error *error)
{
    if (!config_load(&command->config, CONFIG_PERSONAL, NULL, error))
        return false;
    AUTO_LIVE_RUNS struct live_runs live = journal_live_runs(&command->config.xdg);
    struct selection *selection = &command->selection;
    const enum selection_default fallback =
        command->request.is_redo ? SELECT_LATEST_UNDO : SELECT_LATEST_RUN;
    if (!selection_find(&command->config, name, fallback, &live.names, selection, error))
        return false;
    if (selection->is_elsewhere && !name)
        return error_set(
            error,
            "the latest one was in another worktree, %s.\nIf you mean that one: sbx-net %s %s",
            selection->run.workspace, command->usage->command, selection->run.name);
    const int64_t at_ms = command->options.at_ms;
    if (at_ms != 0 && at_ms < selection->snapshots.items[0].time_ms)
        return error_set(error, "--at: run %s had not started by then", selection->run.name);
    return true;
}

/* A path that exists may be one that a killed run made, and that no snapshot has yet. */
static bool check_paths(struct command *command, struct error *error)
{
    for (size_t i = 0; i < command->paths.count; i++) {
        const char *path = command->paths.items[i];
        bool is_known;
        if (!selection_has_path(&command->selection, path, &is_known, error))
            return false;
        struct stat status;
        if (!is_known && lstat(path, &status) < 0)
            return error_set(error, "no snapshot of the run has %s",
                             selection_relative(&command->selection.run, path));
    }
    return true;
}

static int run_command(struct command *command, char *const *arguments)
{
    const bool is_redo = command->request.is_redo;
    const struct option_group groups[] = {
        {"Options", OPTIONS, .target = &command->options, .count = is_redo ? REDO_OPTION_COUNT : 0},
        settings_sources_group(&command->config.settings),
        {0}};
    AUTO_STRINGS struct strings typed_paths = {0};
    AUTO_STRINGS struct strings operands =
        options_parse_with_paths(command->usage, groups, arguments, &typed_paths);
    if (is_redo && typed_paths.count > 0)
        options_fail(command->usage, "it takes a whole undo back, and no paths");
    if (operands.count > 1)
        options_fail(command->usage, "name one run at most, and put paths after --");

    struct error error;
    if (!select_run(command, operands.count ? operands.items[0] : NULL, &error))
        return shared_fail(&error);
    if (!selection_paths(&command->selection, &typed_paths, &command->paths, &error))
        return shared_fail(&error);
    if (!check_paths(command, &error))
        return shared_fail(&error);
    command->request.paths = &command->paths;
    command->request.at_ms = command->options.at_ms;
    worker_gain_access();
    return show_and_apply(command);
}

static int undo_or_redo(bool is_redo, char *const *arguments)
{
    struct command command = {.usage = is_redo ? &REDO_USAGE : &UNDO_USAGE,
                              .request.is_redo = is_redo};
    const int status = run_command(&command, arguments);
    memory_strings_free(&command.paths);
    selection_free(&command.selection);
    config_free(&command.config);
    return status;
}

int commands_undo(char *const *arguments)
{
    return undo_or_redo(false, arguments);
}

int commands_redo(char *const *arguments)
{
    return undo_or_redo(true, arguments);
}
