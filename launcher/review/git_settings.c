#include "launcher/review/git_settings.h"

#include "common/text.h"
#include "launcher/review/config_copy.h"
#include "launcher/review/hooks_copy.h"
#include "launcher/review/journal.h"
#include "launcher/util/fd.h"
#include "launcher/util/path_watch.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { FOLLOW_INTERVAL_MS = 250, INTERVAL_MS_PER_COPY = 5, MAX_JOURNAL = 64 * 1024 * 1024 };

/* Setting the watches for each round would cost more than polling does in a busy repository. */
enum { ROUNDS_BEFORE_SLEEP = 4 };

/* In the journal: the host's path and the store of each copy, each followed by a NUL. */
static const char JOURNAL_FILE[] = "git-copies";

static char *saved_folder(const struct xdg_dirs *xdg, const char *run)
{
    return memory_format("%s/saved/%s/git-copies", xdg->state, run);
}

/* To git, an empty config or hooks folder is the same as none. */
static bool make_mount_point(const struct open_copy *open)
{
    int result;
    if (open->copy->is_hooks)
        result = mkdirat(open->git_folder, open->name, ACCESSPERMS);
    else
        result = mknodat(open->git_folder, open->name, S_IFREG | DEFFILEMODE, 0);
    return result == 0 || errno == EEXIST;
}

static bool follow(const struct git_copy *copy, const char *saved, bool is_live)
{
    AUTO_OPEN_COPY struct open_copy open = {0};
    if (!git_copy_open(copy, saved, is_live, &open))
        return false;
    if (!is_live) {
        if (!make_mount_point(&open))
            return false;
    }
    return copy->is_hooks ? hooks_copy_follow(&open) : config_copy_follow(&open);
}

bool git_settings_prepare(const struct git_copies *copies, const struct xdg_dirs *xdg,
                          const char *run, struct error *error)
{
    AUTO_FREE char *saved = saved_folder(xdg, run);
    for (size_t i = 0; i < copies->count; i++) {
        const struct git_copy *copy = &copies->items[i];
        AUTO_FREE char *folder = path_join(copy->store, GIT_COPY_FOLDER);
        if (!xdg_make_folder(folder, error))
            return false;
        AUTO_FREE char *link = path_join(copy->store, GIT_COPY_PROJECT_LINK);
        if (symlink(copies->project, link) < 0 && errno != EEXIST)
            return error_set(error, "cannot write in %s: %m", copy->store);
        if (!follow(copy, saved, false))
            return error_set(error,
                             "cannot make a private copy of %s in %s: %s.\n"
                             "To run without one, add: --readonly %s",
                             copy->path, folder,
                             errno == E2BIG ? "it has too many files" : strerror(errno),
                             copy->path);
    }
    return true;
}

static void watch_copies(const struct git_copies *copies, struct path_watch *watch)
{
    path_watch_begin(watch);
    for (size_t i = 0; i < copies->count; i++) {
        const struct git_copy *copy = &copies->items[i];
        AUTO_FREE char *git_folder = memory_string(copy->path);
        path_go_up(git_folder);
        path_watch_add_name(watch, "/", git_folder);
        path_watch_add_folder(watch, git_folder, 0);
        AUTO_FREE char *private = path_join(copy->store, GIT_COPY_FOLDER);
        if (copy->is_hooks)
            path_watch_add_folder(watch, copy->path, HOOKS_COPY_MAX_DEPTH);
        else
            path_watch_add_folder(watch, private, 0);
    }
}

static bool follow_all(const struct git_copies *copies, const char *saved)
{
    bool succeeded = true;
    for (size_t i = 0; i < copies->count; i++)
        succeeded &= follow(&copies->items[i], saved, true);
    return succeeded;
}

/* Ends when the channel is closed, also by the supervisor's death. A failure is tried again. */
static _Noreturn void run_follower(const struct git_copies *copies, const char *saved, int channel)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    prctl(PR_SET_NAME, "sbx-net git");
    fd_close_others(&channel, 1);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(channel, fd); /* A pipeline must not wait for this process. */
    const int interval_ms = FOLLOW_INTERVAL_MS + INTERVAL_MS_PER_COPY * (int)copies->count;
    /* Under this policy, waking up does not take the core from the git that caused it. */
    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    struct path_watch watch = {0};
    for (unsigned round = 1; poll(&(struct pollfd){channel, POLLIN, 0}, 1, interval_ms) == 0;
         round++) {
        const bool may_sleep = round % ROUNDS_BEFORE_SLEEP == 0;
        if (may_sleep)
            watch_copies(copies, &watch);
        const bool is_current = follow_all(copies, saved);
        if (may_sleep && is_current && watch.is_complete)
            poll((struct pollfd[]){{channel, POLLIN, 0}, {watch.fd, POLLIN, 0}}, 2, -1);
    }
    _exit(0);
}

bool git_settings_start_follower(const struct git_copies *copies, const struct xdg_dirs *xdg,
                                 const char *run, struct git_follower *out, struct error *error)
{
    int ends[2];
    if (copies->count == 0)
        return true;
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_set(error, "cannot make a pipe: %m");
    const pid_t pid = fork();
    if (pid == 0)
        run_follower(copies, saved_folder(xdg, run), ends[0]);
    memory_auto_close(&ends[0]);
    if (pid < 0) {
        memory_auto_close(&ends[1]);
        return error_set(error, "cannot start a process: %m");
    }
    *out = (struct git_follower){pid, ends[1]};
    return true;
}

void git_settings_stop_follower(struct git_follower *follower)
{
    if (follower->pid == 0)
        return;
    close(follower->channel);
    kill(follower->pid, SIGCONT);
    waitpid(follower->pid, NULL, 0);
    follower->pid = 0;
}

bool git_settings_begin(const struct review_start *start, struct error *error)
{
    const struct git_copies *copies = &start->layout->git_copies;
    AUTO_BUFFER struct buffer list = {0};
    if (copies->count == 0)
        return true;
    for (size_t i = 0; i < copies->count; i++) {
        buffer_add(&list, copies->items[i].path, strlen(copies->items[i].path) + 1);
        buffer_add(&list, copies->items[i].store, strlen(copies->items[i].store) + 1);
    }
    if (!path_replace_file(start->journal, JOURNAL_FILE, buffer_bytes(&list)))
        return error_set(error, "cannot write in %s: %m", start->journal);
    return true;
}

static bool review(const struct git_copy *copy, const char *saved, const struct review_end *end)
{
    AUTO_OPEN_COPY struct open_copy open = {0};
    if (!git_copy_open(copy, saved, false, &open))
        return false;
    return copy->is_hooks ? hooks_copy_review(&open, end) : config_copy_review(&open, end);
}

/*
 * A copy that cannot be reviewed does the host no harm, and keeps its changes for the end of the
 * project's next run. So a failure is reported, and does not hold up every later command.
 */
bool git_settings_finish(const struct review_end *end, struct error *error)
{
    AUTO_FREE char *saved = saved_folder(end->xdg, end->run);
    AUTO_BUFFER struct buffer list = {0};
    if (!journal_read(end->journal, JOURNAL_FILE, MAX_JOURNAL, &list, error))
        return false;
    struct reader rest = buffer_bytes(&list);
    for (struct reader path, store; reader_until(&rest, '\0', &path);) {
        if (!reader_until(&rest, '\0', &store))
            break;
        AUTO_FREE char *host_path = memory_string(path.data);
        AUTO_FREE char *store_path = memory_string(store.data);
        const struct git_copy copy = {host_path, store_path, text_ends_with(host_path, "/hooks")};
        if (review(&copy, saved, end))
            continue;
        if (errno != ENOENT)
            error_report("the sandbox's changes to %s wait for the end of the next run: %s",
                         copy.path, errno == EEXIST ? "its .lock file exists" : strerror(errno));
    }
    if (access(saved, F_OK) == 0)
        error_report("the host's version replaced part of the sandbox's git config or hooks, which "
                     "is kept in %s",
                     saved);
    return true;
}
