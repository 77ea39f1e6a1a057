#include "launcher/supervisor/pid_file_watch.h"

#include "common/clock.h"

#include <fcntl.h>
#include <signal.h>

/* A run that ends sooner than this never joins the shared scan. */
enum { FIRST_SLEEP_MS = 1000 };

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
    pid_files_restart(&watch->cursor);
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
    if (watch->is_outdated)
        return true;
    AUTO_SERVER_PROCESSES struct server_processes found = {0};
    if (!pid_files_find_new(watch->grants, watch->init, &watch->cursor, &found))
        return true;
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

/* The shared scan would be slow to notice that a holder has ended. */
static bool may_sleep(const struct pid_file_watch *watch)
{
    for (size_t i = 0; i < COUNT_OF(watch->held); i++) {
        if (watch->held[i].path)
            return false;
    }
    return !watch->is_outdated && clock_ms() >= watch->awake_until_ms;
}

static void on_event(evutil_socket_t fd, short what, void *context);

/* Waits for `subscription`, which the event then owns, or with -1 for the time of the next poll. */
static void wait_for(struct pid_file_watch *watch, int subscription)
{
    const bool is_polling = subscription < 0;
    event_assign(watch->event, watch->shared.base, subscription, is_polling ? 0 : EV_READ, on_event,
                 watch);
    event_add(watch->event, is_polling ? CLOCK_AFTER(PID_FILES_CHECK_MS) : NULL);
}

/*
 * A full scan follows each subscription and each wake-up, so no server falls between this run's
 * polls and the leader's. After a wake-up the run polls for a while, as more news is likely.
 */
static void on_event(evutil_socket_t fd, short what, void *context)
{
    struct pid_file_watch *watch = context;
    if (what & EV_READ) {
        close(fd);
        watch->is_outdated = true;
        watch->awake_until_ms = clock_ms() + PID_FILES_FULL_SCAN_MS;
    }
    int subscription = may_sleep(watch) ? shared_scan_subscribe(&watch->shared) : -1;
    watch->is_outdated |= subscription >= 0;
    struct error error;
    if (!pid_file_watch_poll(watch, &error))
        watch->on_failure(watch->context, &error);
    if (!may_sleep(watch)) {
        memory_auto_close(&subscription);
        subscription = -1;
    }
    wait_for(watch, subscription);
}

void pid_file_watch_start(struct pid_file_watch *watch, struct event_base *base,
                          void (*on_failure)(void *context, const struct error *error),
                          void *context)
{
    if (!watch->grants)
        return;
    watch->shared.base = base;
    watch->on_failure = on_failure;
    watch->context = context;
    watch->awake_until_ms = clock_ms() + FIRST_SLEEP_MS;
    watch->event = memory_checked(evtimer_new(base, on_event, watch));
    wait_for(watch, -1);
}

void pid_file_watch_end(struct pid_file_watch *watch)
{
    if (watch->event) {
        const int subscription = event_get_fd(watch->event);
        event_free(watch->event);
        memory_auto_close(&subscription);
    }
    shared_scan_stop(&watch->shared);
    for (size_t i = 0; i < COUNT_OF(watch->held); i++)
        free_slot(&watch->held[i]);
}
