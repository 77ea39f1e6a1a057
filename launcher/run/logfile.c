#include "launcher/run/logfile.h"

#include "common/clock.h"
#include "launcher/config/project_index.h"

#include <fcntl.h>

/* The log is written with the user's rights, so a planted link could aim it anywhere. */
static bool check_existing(const struct grants *grants, const struct path *path,
                           struct error *error)
{
    for (size_t i = 0; i < path->links.count; i++) {
        if (grants_writable_root(grants, path->links.items[i]))
            return error_set(error,
                             "--log: %s is a symlink in a writable folder; name the file itself",
                             path->links.items[i]);
    }
    if (path->exists && !S_ISREG(path->status.st_mode))
        return error_set(error, "--log: %s is not a regular file", path->text);
    if (path->exists && path->status.st_nlink > 1)
        return error_set(error,
                         "--log: %s has a second hard link, by which the command might change it",
                         path->text);
    return true;
}

/* Returns the descriptor, or -1. */
static int open_file(const struct run_config *config, const char *run, struct path *out,
                     struct error *error)
{
    const char *named = config->loaded.settings.log;
    AUTO_FREE char *own = memory_format("%s/%s.jsonl", config->loaded.xdg.logs, run);
    if (!grants_resolve_path(&config->grants, "--log", named ? named : own, out, error))
        return -1;
    if (!check_existing(&config->grants, out, error))
        return -1;
    const int flags = O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    const int fd = open(out->text, flags | (named ? 0 : O_EXCL), S_IRUSR | S_IWUSR);
    if (fd < 0) {
        out->exists = false;
        error_format(error, "cannot open the audit log %s: %m", out->text);
        return -1;
    }
    out->exists = fstat(fd, &out->status) == 0;
    /* The lock marks the run as live. Without locks, every log counts as live. */
    fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK});
    return fd;
}

bool run_log_open(struct run_log *log, const struct run_config *config, struct error *error)
{
    const struct config *loaded = &config->loaded;
    if (!xdg_make_folder(loaded->xdg.logs, error))
        return false;
    project_index_update(&loaded->xdg, loaded->project.root);
    char run[AUDIT_RUN_SIZE];
    audit_name_run(run);
    const int fd = open_file(config, run, &log->file, error);
    if (fd < 0)
        return false;
    audit_begin(&log->audit, fd, run);
    log->audit.has_other_writers = loaded->settings.log != NULL;
    if (!loaded->settings.syslog)
        return true;
    return syslog_open(&log->syslog, &log->audit, error);
}

void run_log_close(struct run_log *log, int status, bool with_totals)
{
    if (!audit_exit(&log->audit, status, clock_ms() - log->started_ms, with_totals))
        error_report("cannot finish the audit log %s: %m", log->file.text);
    if (!log->syslog.run)
        return;
    struct error error;
    if (!syslog_close(&log->syslog, &error))
        error_report("%s", error.text);
}
