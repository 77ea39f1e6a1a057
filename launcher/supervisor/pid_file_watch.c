#include "launcher/supervisor/pid_file_watch.h"

#include "common/clock.h"

#include <fcntl.h>
#include <signal.h>

enum { FULL_SCAN_MS = 5000, MAX_NEW_PIDS = 1024, LOADAVG_SIZE = 128 };

/* Returns the pid that the kernel gave out last, or 0. */
static pid_t newest_pid(void)
{
    char text[LOADAVG_SIZE] = {0};
    AUTO_CLOSE const int fd = open("/proc/loadavg", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    if (read(fd, text, sizeof text - 1) < 0)
        return 0;
    const char *field = strrchr(text, ' ');
    return field ? (pid_t)strtol(field, NULL, 10) : 0;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_masked(const struct pid_file_watch *watch, const struct server_process *process)
{
    for (size_t i = 0; i < COUNT_OF(watch->held); i++) {
        if (watch->held[i].path && is_same_file(&watch->held[i].status, &process->status))
            return true;
    }
    return false;
}

/* Returns a process outside that holds the file, or NULL. */
static const struct server_process *find_holder(const struct server_processes *processes,
                                                const struct stat *file)
{
    SERVER_PROCESSES_EACH(process, processes) {
        if (pid_files_is_held_outside(process) && is_same_file(&process->status, file))
            return process;
    }
    return NULL;
}

static bool send_slot(const struct pid_file_watch *watch, uint32_t slot, int fd)
{
    return message_send(watch->channel, &(struct message){MESSAGE_PID_FILE, .as.pid_file = {slot}},
                        fd);
}

static void free_slot(struct held_pid_file *held)
{
    if (held->path)
        close(held->fd);
    free(held->path);
    held->path = NULL;
}

static void unmask_released(struct pid_file_watch *watch, const struct server_processes *processes)
{
    for (uint32_t i = 0; i < COUNT_OF(watch->held); i++) {
        struct held_pid_file *held = &watch->held[i];
        if (!held->path)
            continue;
        const struct server_process *holder = find_holder(processes, &held->status);
        if (holder) {
            held->holder = holder->pid;
        } else if (send_slot(watch, i, -1)) {
            audit_pid_file(watch->audit, held->path, "shown");
            free_slot(held);
        }
    }
}

static bool mask(struct pid_file_watch *watch, const struct server_process *process,
                 struct error *error)
{
    uint32_t slot = 0;
    while (slot < COUNT_OF(watch->held) && watch->held[slot].path)
        slot++;
    if (slot == COUNT_OF(watch->held))
        return error_set(error, "more than %d servers outside the sandbox use its writable folders",
                         MESSAGE_MAX_PID_FILES);
    const int fd = open(process->pid_file, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT)
        return true;
    if (fd < 0)
        return error_set(error, "cannot protect %s: %m", process->pid_file);
    struct held_pid_file *held = &watch->held[slot];
    *held = (struct held_pid_file){memory_string(process->pid_file), fd, {0}, process->pid};
    fstat(fd, &held->status);
    if (!is_same_file(&held->status, &process->status)) {
        free_slot(held);
        watch->is_outdated = true;
        return true;
    }
    /* A closed channel means that the command has just ended. */
    if (!send_slot(watch, slot, fd))
        return errno == EAGAIN ? error_set(error, "cannot protect %s: %m", held->path) : true;
    audit_pid_file(watch->audit, held->path, "hidden");
    if (!watch->grants->config->settings.quiet)
        terminal_notify(watch->terminal,
                        "%s is running outside the sandbox (pid %d), so %s is hidden until it "
                        "stops. To reach the server, use --host-port.",
                        process->server, process->pid, held->path);
    return true;
}

static bool has_worker(const struct server_processes *processes, const struct stat *file,
                       bool is_inside)
{
    SERVER_PROCESSES_EACH(process, processes) {
        if (process->is_worker && process->is_inside == is_inside &&
            is_same_file(&process->status, file))
            return true;
    }
    return false;
}

/*
 * Nothing keeps the host from taking the pid file of a server inside for stale. Each write of
 * either server then damages the other's data, and so would a clean shutdown.
 */
static void kill_duplicates(const struct pid_file_watch *watch,
                            const struct server_processes *processes)
{
    AUTO_STRINGS struct strings reported = {0};
    SERVER_PROCESSES_EACH(process, processes) {
        if (!process->is_inside || !has_worker(processes, &process->status, true) ||
            !has_worker(processes, &process->status, false))
            continue;
        kill(process->pid, SIGKILL);
        if (memory_strings_have(&reported, process->pid_file))
            continue;
        memory_strings_add(&reported, process->pid_file);
        audit_pid_file(watch->audit, process->pid_file, "killed");
        terminal_notify(watch->terminal,
                        "WARNING: %s runs both inside and outside the sandbox on %s, so the one "
                        "inside was killed",
                        process->server, process->pid_file);
    }
}

static void scan(struct pid_file_watch *watch, struct server_processes *out)
{
    watch->last_pid = newest_pid();
    watch->scanned_ms = clock_ms();
    watch->is_outdated = false;
    pid_files_find(watch->grants, watch->init, out);
}

static bool has_news(const struct pid_file_watch *watch, const struct server_processes *processes)
{
    SERVER_PROCESSES_EACH(process, processes) {
        if (is_masked(watch, process) ? process->is_inside && process->is_worker
                                      : pid_files_is_held_outside(process))
            return true;
    }
    return false;
}

static bool has_lost_a_holder(const struct pid_file_watch *watch)
{
    for (size_t i = 0; i < COUNT_OF(watch->held); i++) {
        if (!watch->held[i].path)
            continue;
        AUTO_SERVER_PROCESSES struct server_processes found = {0};
        pid_files_check_process(watch->grants, watch->init, watch->held[i].holder, &found);
        if (!find_holder(&found, &watch->held[i].status))
            return true;
    }
    return false;
}

/* Between full scans, only the holders and the processes that are new are checked. */
static bool needs_scan(struct pid_file_watch *watch)
{
    if (watch->is_outdated || clock_ms() - watch->scanned_ms >= FULL_SCAN_MS)
        return true;
    const pid_t newest = newest_pid();
    if (newest < watch->last_pid || newest - watch->last_pid > MAX_NEW_PIDS)
        return true;
    AUTO_SERVER_PROCESSES struct server_processes found = {0};
    while (watch->last_pid < newest)
        pid_files_check_process(watch->grants, watch->init, ++watch->last_pid, &found);
    return has_news(watch, &found) || has_lost_a_holder(watch);
}

void pid_file_watch_begin(struct pid_file_watch *watch)
{
    AUTO_SERVER_PROCESSES struct server_processes found = {0};
    scan(watch, &found);
    watch->is_outdated = has_news(watch, &found);
}

bool pid_file_watch_poll(struct pid_file_watch *watch, struct error *error)
{
    if (!watch->grants)
        return true;
    if (!needs_scan(watch))
        return true;
    AUTO_SERVER_PROCESSES struct server_processes found = {0};
    scan(watch, &found);
    kill_duplicates(watch, &found);
    unmask_released(watch, &found);
    SERVER_PROCESSES_EACH(process, &found) {
        if (!pid_files_is_held_outside(process) || is_masked(watch, process))
            continue;
        if (!mask(watch, process, error))
            return false;
    }
    return true;
}

void pid_file_watch_end(struct pid_file_watch *watch)
{
    for (size_t i = 0; i < COUNT_OF(watch->held); i++)
        free_slot(&watch->held[i]);
}
