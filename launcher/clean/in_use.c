#include "launcher/clean/in_use.h"

#include "audit/scan.h"
#include "launcher/log/logdir.h"
#include "launcher/log/origin.h"
#include "launcher/review/journal.h"
#include "launcher/util/sha256.h"

#include <fcntl.h>

static void add_project(struct in_use *in_use, const char *root)
{
    AUTO_FREE char *name = sha256_file_name(root);
    memory_strings_add(&in_use->projects, name);
}

/* The command may have made or removed a `.git`, so any folder above may be the run's project. */
static void add_possible_projects(struct in_use *in_use, const struct xdg_dirs *xdg,
                                  const char *workspace)
{
    AUTO_FREE char *root = origin_infer_project(xdg, workspace);
    add_project(in_use, root);
    AUTO_FREE char *folder = memory_string(workspace);
    do
        add_project(in_use, folder);
    while (path_go_up(folder));
}

/* `workspace` is used if the run has no log of its own, and may be NULL. */
static void add_run(struct in_use *in_use, const struct xdg_dirs *xdg, const char *run,
                    const char *workspace)
{
    memory_strings_add(&in_use->runs, run);
    AUTO_FREE char *log = memory_format("%s/%s" LOGDIR_SUFFIX, xdg->logs, run);
    AUTO_ORIGIN struct origin origin = origin_of_log(xdg, log);
    if (origin.is_recorded)
        add_project(in_use, origin.project);
    else if (origin.workspace || workspace)
        add_possible_projects(in_use, xdg, origin.workspace ? origin.workspace : workspace);
}

static bool is_live_log(const char *log)
{
    AUTO_CLOSE const int fd = open(log, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return false;
    return scan_is_live(fd);
}

bool in_use_find(const struct xdg_dirs *xdg, struct in_use *out, struct error *error)
{
    *out = (struct in_use){0};
    AUTO_LIVE_RUNS struct live_runs live = journal_live_runs(xdg);
    for (size_t i = 0; i < live.names.count; i++)
        add_run(out, xdg, live.names.items[i], live.workspaces.items[i]);
    AUTO_STRINGS struct strings unfinished = journal_list(xdg);
    for (size_t i = 0; i < unfinished.count; i++)
        add_run(out, xdg, unfinished.items[i], NULL);
    AUTO_STRINGS struct strings logs = {0};
    if (!logdir_list(xdg->logs, &logs, error))
        return false;
    for (size_t i = 0; i < logs.count; i++) {
        AUTO_FREE char *run = logdir_run_name(logs.items[i]);
        if (is_live_log(logs.items[i]))
            add_run(out, xdg, run, NULL);
    }
    return true;
}

bool in_use_covers(const struct in_use *in_use, const struct item *item)
{
    if (item->is_leftover)
        return false;
    if (item->run)
        return memory_strings_have(&in_use->runs, item->run);
    if (item->owner)
        return memory_strings_have(&in_use->projects, item->owner->name);
    return in_use->runs.count > 0;
}

void in_use_free(struct in_use *in_use)
{
    memory_strings_free(&in_use->runs);
    memory_strings_free(&in_use->projects);
}
