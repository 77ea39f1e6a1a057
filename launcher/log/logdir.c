#include "launcher/log/logdir.h"

#include "audit/record.h"
#include "audit/scan.h"
#include "common/text.h"
#include "launcher/util/path.h"
#include "launcher/util/print.h"

#include <dirent.h>
#include <fcntl.h>
#include <time.h>

/* A run locks its log just after creating the file, so a new, empty log may not be locked yet. */
enum { LOCK_GRACE_MS = 60000, TAIL_SIZE = 1024, WORKSPACE_WIDTH = 32 };

bool logdir_list(const char *folder, struct strings *out, struct error *error)
{
    DIR *listing = opendir(folder);
    if (!listing && errno == ENOENT)
        return true;
    if (!listing)
        return error_set(error, "cannot list %s: %m", folder);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        AUTO_FREE char *path = path_join(folder, entry->d_name);
        if (text_ends_with(entry->d_name, LOGDIR_SUFFIX))
            memory_strings_add(out, path);
    }
    closedir(listing);
    memory_strings_sort(out);
    return true;
}

char *logdir_run_name(const char *log)
{
    return memory_checked(strndup(basename(log), strlen(basename(log)) - strlen(LOGDIR_SUFFIX)));
}

bool logdir_names_file(const char *name)
{
    return strchr(name, '/') || access(name, F_OK) == 0;
}

char *logdir_find(const char *folder, const char *part, struct error *error)
{
    AUTO_STRINGS struct strings logs = {0};
    if (!logdir_list(folder, &logs, error))
        return NULL;
    const char *found = NULL;
    size_t matches = 0;
    for (size_t i = 0; i < logs.count; i++) {
        AUTO_FREE char *run = logdir_run_name(logs.items[i]);
        if (!part || text_starts_with(run, part) || text_ends_with(run, part)) {
            found = logs.items[i];
            matches++;
        }
    }
    if (found && (!part || matches == 1))
        return memory_string(found);
    if (part)
        error_format(error, "'%s' names %s.\nTo list the runs: sbx-net log --runs", part,
                     matches ? "more than one run" : "no run and no file");
    else
        error_format(error, "there are no logs yet in %s", folder);
    return NULL;
}

static void copy_fields(json_t *run, const json_t *record, const char *const *keys)
{
    for (; *keys; keys++)
        json_object_set(run, *keys, json_object_get(record, *keys));
}

static json_t *summarise_run(const char *log)
{
    AUTO_FREE char *name = logdir_run_name(log);
    struct scan scan = {.fd = open(log, O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
    bool is_live = false;
    if (scan.fd >= 0)
        is_live = scan_is_live(scan.fd);
    json_t *run = json_pack("{so so sb}", "run", record_string(name), "log", record_string(log),
                            "live", is_live);
    json_t *record = scan_next(&scan, false);
    copy_fields(run, record, (const char *[]){"time", "command", "workspace", "project", NULL});
    json_decref(record);

    buffer_free(&scan.pending);
    if (lseek(scan.fd, -TAIL_SIZE, SEEK_END) < 0)
        lseek(scan.fd, 0, SEEK_SET);
    scan = (struct scan){.fd = scan.fd};
    while ((record = scan_next(&scan, false))) {
        if (strcmp(scan_text(record, "event"), "exit") == 0)
            copy_fields(
                run, record,
                (const char *[]){"status", "ms", "allowed", "denied", "sent", "received", NULL});
        json_decref(record);
    }
    scan_close(&scan);
    return run;
}

/* Some `exit` records have no totals, which is not the same as zero. */
static char *format_total(const json_t *run, const char *key)
{
    if (!json_object_get(run, key))
        return memory_string("-");
    return memory_format("%" PRIu64, scan_number(run, key));
}

static char *format_outcome(const json_t *run)
{
    if (!json_object_get(run, "status"))
        return memory_format("%6s", json_is_true(json_object_get(run, "live")) ? "live" : "cut");
    AUTO_FREE char *allowed = format_total(run, "allowed");
    AUTO_FREE char *denied = format_total(run, "denied");
    char duration[PRINT_CELL_SIZE];
    print_format_duration(scan_number(run, "ms"), duration);
    return memory_format("%6" PRIu64 "  %8s  %7s  %6s", scan_number(run, "status"), duration,
                         allowed, denied);
}

static void print_run(const json_t *run)
{
    char time[PRINT_CELL_SIZE];
    print_format_time(scan_text(run, "time"), time);
    AUTO_FREE char *outcome = format_outcome(run);
    AUTO_FREE char *command = print_format_command(run);
    print_line("%-24s  %-19s  %-33s  %-*s  %s", scan_text(run, "run"), time, outcome,
               WORKSPACE_WIDTH, scan_text(run, "workspace"), command);
}

void logdir_print(const struct strings *logs, bool json)
{
    if (!json)
        printf("%-24s  %-19s  STATUS  DURATION  ALLOWED  DENIED  %-*s  COMMAND\n", "RUN", "STARTED",
               WORKSPACE_WIDTH, "WORKSPACE");
    json_t *runs = json_array();
    for (size_t i = 0; i < logs->count; i++) {
        json_t *run = summarise_run(logs->items[i]);
        if (json)
            json_array_append(runs, run);
        else
            print_run(run);
        json_decref(run);
    }
    if (json)
        print_json(runs);
    else
        json_decref(runs);
}

bool logdir_prune(const struct strings *logs, int64_t age_ms, size_t *removed, struct error *error)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    for (size_t i = 0; i < logs->count; i++) {
        AUTO_CLOSE const int fd =
            open(logs->items[i], O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        if (fd < 0)
            continue;
        struct stat status;
        if (fstat(fd, &status) < 0)
            continue;
        if (!S_ISREG(status.st_mode))
            continue;
        if (scan_is_live(fd))
            continue;
        const int64_t age = 1000 * (now.tv_sec - status.st_mtim.tv_sec) +
                            (now.tv_nsec - status.st_mtim.tv_nsec) / 1000000;
        if (age < age_ms || (status.st_size == 0 && age < LOCK_GRACE_MS))
            continue;
        if (unlink(logs->items[i]) < 0)
            return error_set(error, "cannot remove %s: %m", logs->items[i]);
        ++*removed;
    }
    return true;
}
