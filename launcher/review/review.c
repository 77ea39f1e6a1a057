#include "launcher/review/review.h"

#include "launcher/review/git_folders.h"
#include "launcher/review/git_host_config.h"
#include "launcher/review/git_settings.h"
#include "launcher/review/git_tracked.h"
#include "launcher/review/protect.h"

#include <fcntl.h>
#include <limits.h>

/* git_folders comes first, as the later steps read the repository. */
static const struct {
    bool (*begin)(const struct review_start *start, struct error *error);
    bool (*finish)(const struct review_end *end, struct error *error);
} STEPS[] = {
    {git_folders_begin, git_folders_finish},   {git_host_config_begin, git_host_config_finish},
    {git_settings_begin, git_settings_finish}, {git_tracked_begin, git_tracked_finish},
    {protect_begin, protect_finish},
};

/* A link to the audit log. It is made last, so it also shows that the command may have started. */
static const char LOG_LINK[] = "log";

bool review_begin(struct journal *journal, const struct grants *grants, const struct layout *layout,
                  const char *run, const char *log, struct error *error)
{
    if (!journal_create(&grants->config->xdg, run, grants_workspace(grants), journal, error))
        return false;
    const struct review_start start = {journal->folder, grants, layout};
    for (size_t i = 0; i < COUNT_OF(STEPS); i++) {
        if (!STEPS[i].begin(&start, error))
            return false;
    }
    if (symlinkat(log, journal->lock, LOG_LINK) < 0)
        return error_set(error, "cannot write in %s: %m", journal->folder);
    return true;
}

bool review_finish(struct journal *journal, struct review_end end, struct error *error)
{
    end.journal = journal->folder;
    bool done = true;
    for (size_t i = 0; i < COUNT_OF(STEPS); i++) {
        struct error cause;
        if (STEPS[i].finish(&end, &cause))
            continue;
        if (done)
            *error = cause;
        done = false;
    }
    if (done) {
        journal_remove(journal);
        return true;
    }
    error_prefix(error,
                 "the review of run %s is not finished, and the next sbx-net command tries "
                 "again (to give it up, remove %s):\n",
                 end.run, journal->folder);
    journal_close(journal);
    return false;
}

/* A --log file may have been replaced since. The review matters more than its records. */
static int reopen_log(const char *path)
{
    AUTO_PATH struct path log = {0};
    const bool resolved = path_resolve("/", path, &log, NULL);
    const bool is_plain = resolved && log.exists && log.links.count == 0 &&
                          S_ISREG(log.status.st_mode) && log.status.st_nlink == 1;
    const int fd =
        is_plain ? open(path, O_RDWR | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC) : -1;
    return fd >= 0 ? fd : open("/dev/null", O_RDWR | O_CLOEXEC);
}

static bool review_killed_run(const struct xdg_dirs *xdg, const char *run, struct error *error)
{
    struct journal journal;
    if (!journal_take_over(xdg, run, &journal))
        return true;
    char log[PATH_MAX] = {0};
    if (readlinkat(journal.lock, LOG_LINK, log, sizeof log - 1) < 0) {
        journal_remove(&journal);
        return true;
    }
    AUTO_CLOSE const int fd = reopen_log(log);
    struct audit audit;
    audit_begin(&audit, fd, run);
    audit.has_other_writers = true;
    const struct review_end end = {.run = run, .xdg = xdg, .audit = &audit, .was_killed = true};
    return review_finish(&journal, end, error);
}

bool review_killed_runs(struct error *error)
{
    AUTO_XDG struct xdg_dirs xdg = {0};
    if (!xdg_find(&xdg, NULL))
        return true; /* The command itself reports that there is no home folder. */
    AUTO_STRINGS struct strings runs = journal_list(&xdg);
    bool done = true;
    for (size_t i = 0; i < runs.count; i++) {
        if (!review_killed_run(&xdg, runs.items[i], error))
            done = false;
    }
    return done;
}
