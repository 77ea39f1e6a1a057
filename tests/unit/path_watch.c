#include "launcher/util/path_watch.h"

#include "tests/unit/support.h"

#include <poll.h>
#include <sys/wait.h>

TestSuite(path_watch, .fini = scratch_remove);

static const char TREE[] = "rm -rf a other link && mkdir -p a/b other && echo x >a/b/file && "
                           "ln -s a/b link";

enum outcome { QUIET, REPORTED, BROKEN };

static bool has_event(const struct path_watch *watch)
{
    return poll(&(struct pollfd){watch->fd, POLLIN, 0}, 1, 0) > 0;
}

/* NOLINTBEGIN(cert-env33-c): the commands are the cases below. */
static enum outcome observe(const char *root, const char *name, bool is_folder, const char *change)
{
    AUTO_FREE char *path = path_join(root, name);
    struct path_watch watch = {0};
    if (system(TREE) != 0)
        return BROKEN;
    path_watch_begin(&watch);
    if (is_folder)
        path_watch_add_folder(&watch, path, 1);
    else
        path_watch_add_name(&watch, root, path);
    if (!watch.is_complete || has_event(&watch))
        return BROKEN;
    if (system(change) != 0)
        return BROKEN;
    const enum outcome outcome = has_event(&watch) ? REPORTED : QUIET;
    path_watch_begin(&watch);
    return has_event(&watch) ? BROKEN : outcome;
}
/* NOLINTEND(cert-env33-c) */

TEST(path_watch, reports_what_changes_a_path_and_nothing_else)
{
    static const struct {
        const char *name;
        const char *change;
        enum outcome outcome;
        bool is_folder;
    } CASES[] = {
        {"a/b/file", "rm a/b/file", REPORTED, false},
        {"a/b/file", "mv a/b/file other", REPORTED, false},
        {"a/b/file", "touch other/new && mv other/new a/b/file", REPORTED, false},
        {"a/b/file", "mv a/b other", REPORTED, false},
        {"a/b/file", "chmod 500 a && chmod 700 a", REPORTED, false},
        {"a/new/deeper/file", "mkdir a/new", REPORTED, false},
        {"link/file", "rm link", REPORTED, false},
        {"a/b/file", "echo y >>a/b/file && touch other/new", QUIET, false},
        {"a", "echo y >>a/b/file", REPORTED, true},
        {"a", "cat a/b/file >other/new", QUIET, true},
    };
    const char *root = scratch_enter();
    for (EACH(item, CASES)) {
        /* The test has a second thread, which would take the signal. */
        const pid_t pid = fork();
        if (pid == 0)
            _exit((int)observe(root, item->name, item->is_folder, item->change));
        int status;
        cr_assert(waitpid(pid, &status, 0) == pid && WIFEXITED(status), "%s", item->change);
        cr_assert(WEXITSTATUS(status) == (int)item->outcome, "%s", item->change);
    }
}

TEST(path_watch, is_incomplete_where_changes_are_not_reported_or_folders_are_too_many)
{
    const char *root = scratch_enter();
    struct path_watch watch = {0};
    path_watch_begin(&watch);
    path_watch_add_name(&watch, "/proc", "/proc/sys/kernel");
    cr_assert(!watch.is_complete);
    path_watch_begin(&watch);
    for (int i = 0; i <= PATH_WATCH_MAX_FOLDERS; i++) {
        cr_assert(watch.is_complete);
        AUTO_FREE char *path = memory_format("%s/%d", root, i);
        path_watch_add_folder(&watch, path, 0);
    }
    cr_assert(!watch.is_complete);
    path_watch_close(&watch);
}
