#include "launcher/run/snapshots.h"

#include "audit/record.h"
#include "launcher/review/journal.h"
#include "launcher/snapshot/git_events.h"
#include "launcher/snapshot/prune.h"
#include "launcher/snapshot/worker.h"
#include "launcher/util/expand.h"
#include "launcher/util/fd.h"
#include "launcher/util/print.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* What a worker process is given, and gives back. */
struct job {
    const struct run_snapshots *snapshots;
    const struct run_config *config;
    enum snapshot_kind kind;
    struct take_result taken;
    bool is_taken;
    struct change_counts changes;
    size_t git_events;
};

static bool is_quiet(const struct job *job)
{
    return job->config->loaded.settings.quiet || job->kind == SNAPSHOT_DURING;
}

static bool count_changes(struct store *store, struct job *job, struct error *error)
{
    const struct run_snapshots *snapshots = job->snapshots;
    AUTO_COMPARISON struct comparison comparison = {0};
    if (!compare_snapshots(store, &snapshots->run, &snapshots->before.snapshot,
                           &job->taken.snapshot, &(struct strings){0}, &comparison, error))
        return false;
    job->changes = compare_count(&comparison.files);
    for (size_t i = 0; i < comparison.git_folders.count; i++) {
        AUTO_GIT_EVENTS struct git_events events = {0};
        if (!git_events_list(store, &comparison.git_folders.items[i], &events, error))
            return false;
        job->git_events += events.count;
    }
    return true;
}

static bool prune(struct store *store, const struct job *job, struct error *error)
{
    AUTO_LIVE_RUNS struct live_runs live = journal_live_runs(&job->config->loaded.xdg);
    memory_strings_add(&live.names, job->snapshots->run.name);
    const struct prune_policy policy = {.keep = job->config->loaded.settings.snapshot_keep,
                                        .live = &live.names};
    return prune_store(store, &policy, &(struct prune_result){0}, error);
}

static bool do_job(struct store *store, void *data, struct error *error)
{
    struct job *job = data;
    if (!take_snapshot(store, &job->snapshots->run, job->kind, !is_quiet(job), &job->taken, error))
        return false;
    job->is_taken = true;
    if (job->kind == SNAPSHOT_BEFORE || !job->taken.is_new)
        return true;
    if (job->kind == SNAPSHOT_AFTER) {
        if (!count_changes(store, job, error))
            return false;
    }
    return prune(store, job, error);
}

static bool run_job(struct job *job, struct error *error)
{
    return worker_run(job->snapshots->store, is_quiet(job), do_job, job, sizeof *job, error);
}

static void log_job(const struct audit *audit, const struct job *job, const struct error *failure)
{
    static const char *const KINDS[] = {
        [SNAPSHOT_BEFORE] = "before", [SNAPSHOT_DURING] = "during", [SNAPSHOT_AFTER] = "after"};
    const struct audit_snapshot record = {
        .kind = KINDS[job->kind],
        .error = job->is_taken ? NULL : failure->text,
        .files = job->taken.totals.files,
        .bytes = job->taken.totals.bytes,
        .skipped = job->taken.totals.skipped,
        .duration_ms = (uint64_t)job->taken.duration_ms,
        .has_changes = job->kind == SNAPSHOT_AFTER,
        .added = job->changes.added,
        .modified = job->changes.modified,
        .deleted = job->changes.deleted,
    };
    audit_snapshot(audit, &record);
}

/* A pattern starts from the workspace, as one in a .gitignore there would. */
static char *anchor_exclude(const struct config *config, const struct setting *line)
{
    const char *workspace = config->project.workspace;
    const bool is_negation = line->value[0] == '!' && line->value[1];
    AUTO_FREE char *expanded = expand_start(line->value + is_negation, config->xdg.home);
    const char *text = expanded ? expanded : line->value + is_negation;
    const char *repository = config->project.checkout.repository;
    const bool is_rooted = *text == '/' && !path_within(text, workspace) &&
                           !(repository && path_within(text, repository));
    AUTO_FREE char *relative = memory_format("%s%s", is_rooted ? "." : "", text);
    AUTO_FREE char *pattern = path_pattern_anchor(workspace, relative);
    return memory_format("%s%s", is_negation ? "!" : "", pattern);
}

static char *format_command(const struct strings *command)
{
    json_t *words = json_array();
    for (size_t i = 0; i < command->count; i++)
        json_array_append_new(words, record_string(command->items[i]));
    json_t *record = json_pack("{so}", "command", words);
    char *line = print_format_command(record);
    json_decref(record);
    return line;
}

static struct snapshot_run describe_run(const struct run_config *config, const char *name)
{
    const struct project *project = &config->loaded.project;
    const struct checkout *checkout = &project->checkout;
    struct snapshot_run run = {
        .name = memory_string(name),
        .project = memory_string(project->root),
        .workspace = memory_string(project->workspace),
        .checkout = memory_string(checkout->root ? checkout->root : project->workspace),
        .repository = memory_string(checkout->repository ? checkout->repository : ""),
        .git_folder = checkout->repository ? checkout_git_folder(checkout) : memory_string(""),
        .command = format_command(&config->command),
    };
    SETTINGS_EACH(line, &config->loaded.settings, KEY_SNAPSHOT_EXCLUDE) {
        AUTO_FREE char *pattern = anchor_exclude(&config->loaded, line);
        memory_strings_add(&run.excludes, pattern);
    }
    return run;
}

static bool link_workspace(const struct config *config, const char *store, struct error *error)
{
    AUTO_FREE char *link = store_workspace_link(&config->xdg, config->project.workspace);
    AUTO_FREE char *folder = memory_string(link);
    path_go_up(folder);
    if (!xdg_make_folder(folder, error))
        return false;
    AUTO_FREE char *target = path_join("..", basename(store));
    unlink(link);
    if (symlink(target, link) < 0 && errno != EEXIST)
        return error_set(error, "cannot write in %s: %m", folder);
    return true;
}

static bool take_first(struct run_snapshots *snapshots, const struct run_config *config,
                       const struct protect_rules *protect, struct error *error)
{
    if (!link_workspace(&config->loaded, snapshots->store, error))
        return false;
    struct run_snapshots with_rules = *snapshots;
    with_rules.run.protect = *protect;
    struct job job = {.snapshots = &with_rules, .config = config, .kind = SNAPSHOT_BEFORE};
    if (!run_job(&job, error))
        return false;
    snapshots->before = job.taken;
    return true;
}

bool run_snapshots_begin(struct run_snapshots *snapshots, const struct run_config *config,
                         const struct protect_rules *protect, const char *run, struct error *error)
{
    if (!config->loaded.settings.snapshot)
        return true;
    snapshots->store = store_folder(&config->loaded.xdg, config->loaded.project.root);
    snapshots->run = describe_run(config, run);
    struct error cause;
    if (take_first(snapshots, config, protect, &cause))
        return true;
    return error_set(error,
                     "cannot take a snapshot, so the command was not started: %.1500s\n"
                     "To leave paths out, add: --snapshot-exclude PATTERN\n"
                     "To free space, run: sbx-net clean\n"
                     "To run with no way to undo, add: --snapshot off",
                     cause.text);
}

/* The timer has its own session, so that Ctrl-Z cannot stop a snapshot that holds the lock. */
static _Noreturn void run_timer(const struct run_snapshots *snapshots,
                                const struct run_config *config, const struct audit *audit,
                                pid_t supervisor)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "sbx-net snap");
    setsid();
    const int null = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    fd_close_others(&audit->fd, 1);
    const int64_t every_ms = config->loaded.settings.snapshot_every_ms;
    while (getppid() == supervisor) {
        nanosleep(&(struct timespec){every_ms / 1000, every_ms % 1000 * 1000000}, NULL);
        struct job job = {.snapshots = snapshots, .config = config, .kind = SNAPSHOT_DURING};
        run_job(&job, snapshots->timer_failure);
        if (!job.is_taken || job.taken.is_new)
            log_job(audit, &job, snapshots->timer_failure);
    }
    _exit(0);
}

void run_snapshots_follow(struct run_snapshots *snapshots, const struct run_config *config,
                          const struct audit *audit)
{
    if (!snapshots->store)
        return;
    log_job(audit, &(struct job){.taken = snapshots->before, .is_taken = true}, NULL);
    void *shared =
        mmap(NULL, sizeof(struct error), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    snapshots->timer_failure = memory_checked(shared == MAP_FAILED ? NULL : shared);
    const pid_t supervisor = getpid();
    const pid_t pid = fork();
    if (pid == 0)
        run_timer(snapshots, config, audit, supervisor);
    if (pid < 0)
        error_format(snapshots->timer_failure, "cannot start a process: %m");
    else
        snapshots->timer = pid;
}

void run_snapshots_stop(struct run_snapshots *snapshots)
{
    if (snapshots->timer == 0)
        return;
    kill(snapshots->timer, SIGKILL);
    waitpid(snapshots->timer, NULL, 0);
    snapshots->timer = 0;
}

void run_snapshots_end(struct run_snapshots *snapshots, const struct run_config *config,
                       const struct audit *audit)
{
    if (!snapshots->store)
        return;
    run_snapshots_stop(snapshots);
    if (*snapshots->timer_failure->text)
        error_report("a snapshot during the run failed: %s", snapshots->timer_failure->text);
    struct job job = {.snapshots = snapshots, .config = config, .kind = SNAPSHOT_AFTER};
    struct error cause;
    const bool succeeded = run_job(&job, &cause);
    log_job(audit, &job, &cause);
    snapshots->changes = job.changes;
    snapshots->git_events = job.git_events;
    if (!job.is_taken)
        error_report("cannot take the snapshot after the run: %s\n"
                     "sbx-net undo still works, but cannot tell later edits from the run's.",
                     cause.text);
    else if (!succeeded)
        error_report("cannot remove old snapshots: %s", cause.text);
    if (job.is_taken && job.taken.totals.over_limit > 0)
        error_report("the run left more than a snapshot can hold: %" PRIu64
                     " paths are past a limit, "
                     "and are skipped. See: sbx-net diff --stat",
                     job.taken.totals.over_limit);
}

static bool remove_run(struct store *store, void *data, struct error *error)
{
    return catalog_remove_run(store, ((const struct job *)data)->snapshots->run.name, error);
}

void run_snapshots_abandon(const struct run_snapshots *snapshots)
{
    struct job job = {.snapshots = snapshots};
    if (snapshots->before.snapshot.number != 0)
        worker_run(snapshots->store, true, remove_run, &job, sizeof job, NULL);
}

void run_snapshots_summarise(const struct run_snapshots *snapshots)
{
    const struct change_counts *changes = &snapshots->changes;
    const uint64_t count = changes->added + changes->modified + changes->deleted;
    if (count == 0 && snapshots->git_events == 0)
        return;
    AUTO_FREE char *files = memory_format(
        "%" PRIu64 " file%s (%" PRIu64 " added, %" PRIu64 " modified, %" PRIu64 " deleted)", count,
        count == 1 ? "" : "s", changes->added, changes->modified, changes->deleted);
    error_report("the run changed %s%s%s. See: sbx-net diff. To take it back: sbx-net undo",
                 count ? files : "", count && snapshots->git_events ? " and " : "",
                 snapshots->git_events ? "the repository" : "");
}

void run_snapshots_free(struct run_snapshots *snapshots)
{
    if (snapshots->timer_failure)
        munmap(snapshots->timer_failure, sizeof *snapshots->timer_failure);
    catalog_free_run(&snapshots->run);
    free(snapshots->store);
}
