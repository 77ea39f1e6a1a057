#include "launcher/wrapper/wrapper.h"

#include "common/text.h"
#include "launcher/git/index.h"
#include "launcher/util/path.h"
#include "launcher/wrapper/forecast.h"
#include "launcher/wrapper/marks.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/wait.h>

enum { REFUSED = 1, MAX_ALIAS_DEPTH = 8 };

/* What a command does with the files of the checkout. */
enum effect { EFFECT_NONE, EFFECT_READS, EFFECT_STAGES, EFFECT_WRITES };

struct wrapper {
    struct restrictions restrictions;
    struct git_command command;
    char *const *argv;
    enum effect effect;
    int git_folder;
    bool is_sparse;
};

bool wrapper_is_this_process(void)
{
    char program[PATH_MAX] = {0};
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        return false;
    return strcmp(basename(program), "git") == 0;
}

static enum effect effect_of(const struct git_command *command)
{
    static const char WRITERS[] = "switch checkout restore reset merge pull rebase cherry-pick "
                                  "revert stash am bisect";
    const char *name = command->name;
    if (command_is_listed(name, "status diff diff-files diff-index difftool describe grep"))
        return EFFECT_READS;
    /* A file that is added by name is no accident. */
    if (command_is_listed(name, "add stage"))
        return command_has_option(command, "-A --all -u --update . :/") ? EFFECT_STAGES
                                                                        : EFFECT_READS;
    if (command_is_listed(name, "commit rm mv !"))
        return EFFECT_STAGES;
    if (strcmp(name, "reset") == 0 && !command_has_option(command, "--hard --merge --keep"))
        return EFFECT_STAGES;
    if (strcmp(name, "restore") == 0 && command_has_option(command, "-S --staged") &&
        !command_has_option(command, "-W --worktree"))
        return EFFECT_STAGES;
    return command_is_listed(name, WRITERS) ? EFFECT_WRITES : EFFECT_NONE;
}

static enum effect effect_with_aliases(struct git_command *command)
{
    static const char COMMON[] =
        "log show rev-parse rev-list cat-file config ls-files branch remote";
    for (int depth = 0; command->name && depth < MAX_ALIAS_DEPTH; depth++) {
        const enum effect effect = effect_of(command);
        if (effect != EFFECT_NONE || command_is_listed(command->name, COMMON))
            return effect;
        if (!command_expand_alias(command))
            break;
    }
    return EFFECT_NONE;
}

static bool has_unreadable_path(const struct restrictions *restrictions)
{
    for (size_t i = 0; i < restrictions->count; i++) {
        if (restrictions_is_unreadable(restrictions->items[i].restriction))
            return true;
    }
    return false;
}

/* Loads the restrictions of the checkout that the command works on. Fails if it has none. */
static bool select_checkout(struct wrapper *wrapper)
{
    AUTO_FREE char *found =
        command_query_line(&wrapper->command, (const char *[]){"rev-parse", "--show-toplevel",
                                                               "--absolute-git-dir", NULL});
    struct restrictions *restrictions = &wrapper->restrictions;
    for (size_t i = 0; found; i++) {
        AUTO_FREE char *file = memory_format(WRAPPER_RESTRICTIONS "%zu", i);
        restrictions_free(restrictions);
        if (!restrictions_read(file, restrictions, NULL))
            break;
        AUTO_FREE char *own = memory_format("%s\n%s", restrictions->root, restrictions->git_folder);
        if (strcmp(found, own) == 0)
            return true;
    }
    return false;
}

/* git gives its hooks GIT_INDEX_FILE, and the command that started them has made the marks. */
static bool needs_wrapping(struct wrapper *wrapper)
{
    if (wrapper->effect == EFFECT_NONE || getenv("GIT_INDEX_FILE"))
        return false;
    if (!select_checkout(wrapper))
        return false;
    if (wrapper->effect == EFFECT_READS && !has_unreadable_path(&wrapper->restrictions))
        return false;
    return access(wrapper->restrictions.git_folder, W_OK) == 0;
}

static bool is_sparse(const struct wrapper *wrapper)
{
    if (faccessat(wrapper->git_folder, "info/sparse-checkout", F_OK, 0) < 0)
        return false;
    AUTO_FREE char *value = command_query_line(
        &wrapper->command, (const char *[]){"config", "--bool", "core.sparseCheckout", NULL});
    return value && strcmp(value, "true") == 0;
}

/* A sparse checkout writes nothing in the folders that it leaves out. */
static bool is_unwritable(const struct wrapper *wrapper, const char *path)
{
    if (restrictions_of(&wrapper->restrictions, path) == RESTRICTION_NONE)
        return false;
    if (!wrapper->is_sparse)
        return true;
    AUTO_FREE char *folder = path_join(wrapper->restrictions.root, path);
    path_go_up(folder);
    return access(folder, F_OK) == 0 || errno != ENOENT;
}

static bool check_forecast(const struct wrapper *wrapper, struct error *error)
{
    AUTO_STRINGS struct strings paths = forecast_written_paths(&wrapper->command);
    for (size_t i = 0; i < paths.count; i++) {
        if (!is_unwritable(wrapper, paths.items[i]))
            continue;
        AUTO_FREE char *why = restrictions_explain(&wrapper->restrictions, paths.items[i]);
        return error_set(error, "git %s was not run, as it must change a file that it cannot: %s",
                         wrapper->command.name, why);
    }
    return true;
}

/* Looks for a file that the index has a new version of, although git cannot have written it. */
static bool check_result(const struct wrapper *wrapper, const struct git_index *before,
                         struct error *error)
{
    AUTO_GIT_INDEX struct git_index after = {0};
    if (!git_index_read(wrapper->git_folder, &after, error))
        return false;
    for (size_t i = 0; i < after.count; i++) {
        const struct git_index_entry *entry = &after.entries[i];
        const struct git_index_entry *old = git_index_find(before, entry->path);
        const bool is_file =
            S_ISREG(entry->fields[GIT_INDEX_MODE]) || S_ISLNK(entry->fields[GIT_INDEX_MODE]);
        if (!is_file || git_index_is_unmerged(entry))
            continue;
        if (old && reader_equals(old->object, entry->object))
            continue;
        if (!is_unwritable(wrapper, entry->path))
            continue;
        return error_set(error,
                         "git could not write %s, so that file is out of date.\nBefore you commit "
                         "outside the sandbox, run there: git restore -- ':/%s'",
                         entry->path, entry->path);
    }
    return true;
}

/* git's own refusals speak of local changes or of a sparse checkout, which misleads. */
static void explain_failure(const struct wrapper *wrapper, const struct git_index *index)
{
    const char *example = NULL;
    for (size_t i = 0; i < index->count && !example; i++) {
        if (is_unwritable(wrapper, index->entries[i].path))
            example = index->entries[i].path;
    }
    if (!example)
        return;
    AUTO_FREE char *why = restrictions_explain(&wrapper->restrictions, example);
    error_report(
        "if git names a file that it cannot write here, that is the cause. For example, %s", why);
}

static _Noreturn void exec_git(const struct wrapper *wrapper, char *const *argv)
{
    execv(wrapper->command.git, argv);
    error_fatal("cannot run %s: %m", wrapper->command.git);
}

static _Noreturn void exec_marked_git(const struct wrapper *wrapper)
{
    struct strings line = {0};
    memory_strings_add(&line, "git");
    memory_strings_add(&line, "-c");
    memory_strings_add(&line, "core.splitIndex=false");
    if (wrapper->is_sparse && wrapper->effect != EFFECT_WRITES) {
        /* Otherwise git clears the skip-worktree bit of each file that exists. */
        memory_strings_add(&line, "-c");
        memory_strings_add(&line, "sparse.expectFilesOutsideOfPatterns=true");
    }
    for (char *const *word = wrapper->argv + 1; *word; word++)
        memory_strings_add(&line, *word);
    /* What these two will do is not known yet, so the git commands that they run come back here. */
    if (command_is_listed(wrapper->command.name, "pull !"))
        setenv("GIT_EXEC_PATH", WRAPPER_BIN, 1);
    exec_git(wrapper, line.items);
}

/* Returns git's wait status. `signals` are blocked, and those sent to us alone are passed on. */
static int run_marked_git(const struct wrapper *wrapper, const sigset_t *signals,
                          const sigset_t *original_mask)
{
    const pid_t child = fork();
    if (child < 0)
        error_fatal("cannot start git: %m");
    if (child == 0) {
        sigprocmask(SIG_SETMASK, original_mask, NULL);
        exec_marked_git(wrapper);
    }
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t info;
        const int number = sigwaitinfo(signals, &info);
        if (number > 0 && number != SIGCHLD && info.si_code != SI_KERNEL)
            kill(child, number);
    }
    return status;
}

/* The marks need all entries in one file. git splits the index again when it next writes it. */
static bool read_whole_index(const struct wrapper *wrapper, struct git_index *out,
                             struct error *error)
{
    if (!git_index_read(wrapper->git_folder, out, error))
        return false;
    if (!out->is_split)
        return true;
    git_index_free(out);
    AUTO_BUFFER struct buffer output = {0};
    command_query(&wrapper->command, (const char *[]){"update-index", "--no-split-index", NULL},
                  &output);
    if (!git_index_read(wrapper->git_folder, out, error))
        return false;
    return out->is_split ? error_set(error, "cannot join the parts of git's index") : true;
}

static bool add_marks(const struct wrapper *wrapper, int *hold, struct error *error)
{
    /* In a sparse checkout, git would take a marked file for one that it has yet to check out. */
    if (wrapper->is_sparse && wrapper->effect == EFFECT_WRITES)
        return true;
    if (wrapper->effect != EFFECT_READS)
        return marks_add(wrapper->git_folder, &wrapper->restrictions, MARKS_ALL, hold, error);
    /* A command that only reads is safe without marks, and must work while the index is locked. */
    marks_add(wrapper->git_folder, &wrapper->restrictions, MARKS_UNREADABLE, hold, NULL);
    return true;
}

static bool run_with_marks(const struct wrapper *wrapper, int *status, struct error *error)
{
    static const int SIGNALS[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigset_t signals;
    sigset_t original_mask;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++)
        sigaddset(&signals, SIGNALS[i]);
    sigprocmask(SIG_BLOCK, &signals, &original_mask);
    int hold = -1;
    const bool is_marked = add_marks(wrapper, &hold, error);
    if (is_marked)
        *status = run_marked_git(wrapper, &signals, &original_mask);
    memory_auto_close(&hold);
    /* After a failure, the next command or the review at the end of the run removes the marks. */
    marks_remove(wrapper->git_folder, NULL);
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
    return is_marked;
}

static bool may_have_been_refused(const struct wrapper *wrapper)
{
    return command_is_listed(wrapper->command.name,
                             "checkout restore reset rebase stash am bisect rm mv");
}

/* `status` gets git's wait status. */
static bool wrap(const struct wrapper *wrapper, int *status, struct error *error)
{
    const bool writes = wrapper->effect == EFFECT_WRITES;
    if (writes) {
        if (!check_forecast(wrapper, error))
            return false;
    }
    AUTO_GIT_INDEX struct git_index before = {0};
    if (!read_whole_index(wrapper, &before, NULL))
        exec_git(wrapper, wrapper->argv); /* git reports what is wrong with its index. */
    if (!run_with_marks(wrapper, status, error))
        return false;
    if (writes) {
        if (!check_result(wrapper, &before, error))
            return false;
    }
    if (WIFEXITED(*status) && WEXITSTATUS(*status) != 0 && may_have_been_refused(wrapper))
        explain_failure(wrapper, &before);
    return true;
}

int wrapper_main(char *const *argv)
{
    static struct wrapper wrapper; /* It lasts as long as the process. */
    struct error error;
    if (!restrictions_read(WRAPPER_RESTRICTIONS "0", &wrapper.restrictions, &error))
        error_fatal("%s", error.text);
    const char *exec_path = getenv("GIT_EXEC_PATH");
    if (exec_path && strcmp(exec_path, WRAPPER_BIN) == 0)
        unsetenv("GIT_EXEC_PATH");
    signal(SIGCHLD, SIG_DFL);
    wrapper.argv = argv;
    wrapper.command = command_parse(memory_string(wrapper.restrictions.git), argv + 1);
    if (text_starts_with(basename(argv[0]), "git-")) /* a link to git, such as git-upload-pack */
        exec_git(&wrapper, argv);
    wrapper.effect = effect_with_aliases(&wrapper.command);
    if (!needs_wrapping(&wrapper))
        exec_git(&wrapper, argv);
    wrapper.git_folder = open(wrapper.restrictions.git_folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    wrapper.is_sparse = is_sparse(&wrapper);
    int status = 0;
    if (!wrap(&wrapper, &status, &error)) {
        error_report("%s", error.text);
        return REFUSED;
    }
    if (WIFSIGNALED(status))
        raise(WTERMSIG(status));
    return WIFEXITED(status) ? WEXITSTATUS(status) : REFUSED;
}
