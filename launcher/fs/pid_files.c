#include "launcher/fs/pid_files.h"

#include "common/clock.h"
#include "common/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>

enum {
    MAX_FILE_SIZE = 64 * 1024,
    MAX_ANCESTORS = 4096,
    MAX_PROGRAMS = 6,
    MAX_NEW_PIDS = 1024,
    LOADAVG_SIZE = 128,
    PROGRAM_NAME_SIZE = 64,
    FORKED_WITHOUT_EXEC = 0x40, /* the kernel's PF_FORKNOEXEC */
    FIELDS_FROM_PARENT_TO_FLAGS = 5,
};

static const struct server {
    const char *name;
    const char *pid_file;               /* from the server's working directory */
    const char *programs[MAX_PROGRAMS]; /* how the names of its processes begin */
    bool has_workers;                   /* which can outlive the process in the pid file */
} SERVERS[] = {
    {"PostgreSQL", "postmaster.pid", {"postgres", "postmaster"}, true},
    {"Rails", "tmp/pids/server.pid", {"ruby", "rails", "bundle", "puma"}, false},
    {"Celery beat", "celerybeat.pid", {"python", "celery", "[celery"}, false},
    {"twistd", "twistd.pid", {"python", "twistd"}, false},
};

struct process_status {
    char program[PROGRAM_NAME_SIZE];
    pid_t parent;
    unsigned long flags;
};

/* Returns the text of a small regular file, or NULL. */
static char *read_text(const char *path)
{
    AUTO_BUFFER struct buffer text = {0};
    if (!path_read_file(path, MAX_FILE_SIZE, &text) || text.length == 0)
        return NULL;
    return memory_format("%.*s", (int)text.length, text.memory);
}

/* A program's name can hold any character, so the other fields start at the last parenthesis. */
static bool read_status(pid_t pid, struct process_status *out)
{
    AUTO_FREE char *path = memory_format("/proc/%d/stat", pid);
    AUTO_FREE char *text = read_text(path);
    char *name = text ? strchr(text, '(') : NULL;
    char *field = name ? strrchr(name, ')') : NULL;
    if (!field || strlen(field) < sizeof ") S ")
        return false;
    *field = '\0';
    text_copy(out->program, sizeof out->program, name + 1);
    out->parent = (pid_t)strtol(field + strlen(") S "), &field, 10);
    for (int i = 0; i < FIELDS_FROM_PARENT_TO_FLAGS; i++)
        out->flags = strtoul(field, &field, 10);
    return true;
}

/* Fails if the process itself has ended. If an ancestor ends meanwhile, the walk starts again. */
static bool find_ancestor(pid_t pid, pid_t ancestor, bool *found)
{
    pid_t current = pid;
    for (int step = 0; step < MAX_ANCESTORS && current > 0 && current != ancestor; step++) {
        struct process_status status;
        const bool is_alive = read_status(current, &status);
        if (!is_alive && current == pid)
            return false;
        current = is_alive ? status.parent : pid;
    }
    *found = ancestor > 0 && current == ancestor;
    return true;
}

/* A server writes the pid that it has in its own namespace, which is the last one of NSpid. */
static bool is_named_in(pid_t pid, const char *pid_file)
{
    AUTO_FREE char *path = memory_format("/proc/%d/status", pid);
    AUTO_FREE char *status = read_text(path);
    AUTO_FREE char *content = read_text(pid_file);
    char *line = status ? strstr(status, "\nNSpid:\t") : NULL;
    if (!line || !content)
        return false;
    long own = 0;
    for (char *field = line + strlen("\nNSpid:"); *field == '\t';)
        own = strtol(field, &field, 10);
    const long named = strtol(content, NULL, 10);
    return named == own || named == -own; /* PostgreSQL negates the pid in single-user mode. */
}

static bool runs_program_of(const struct server *server, const struct process_status *status)
{
    for (const char *const *program = server->programs; *program; program++) {
        if (text_starts_with(status->program, *program))
            return true;
    }
    return false;
}

/* In another mount namespace, such as another run's, the same path can be a different folder. */
static bool is_same_folder(const char *link, const char *folder)
{
    struct stat theirs;
    struct stat ours;
    if (stat(link, &theirs) < 0)
        return false;
    if (stat(folder, &ours) < 0)
        return false;
    return theirs.st_dev == ours.st_dev && theirs.st_ino == ours.st_ino;
}

void pid_files_check_process(const struct grants *grants, pid_t init, pid_t pid,
                             struct server_processes *out)
{
    AUTO_FREE char *link = memory_format("/proc/%d/cwd", pid);
    char folder[PATH_MAX];
    const ssize_t length = readlink(link, folder, sizeof folder - 1);
    if (length <= 0)
        return;
    folder[length] = '\0';
    if (grants && !grants_writable_root(grants, folder))
        return;
    struct process_status status;
    if (!read_status(pid, &status))
        return;
    for (const struct server *server = SERVERS; server < SERVERS + COUNT_OF(SERVERS); server++) {
        if (!runs_program_of(server, &status))
            continue;
        AUTO_PATH struct path file = {0};
        if (!path_resolve(folder, server->pid_file, &file, NULL))
            continue;
        if (!file.exists || !S_ISREG(file.status.st_mode) || !is_same_folder(link, folder))
            continue;
        if (grants &&
            (!grants_writable_root(grants, file.text) || grants_override(grants, file.text, false)))
            continue;
        bool is_inside;
        if (!find_ancestor(pid, init, &is_inside))
            return;
        const struct server_process process = {
            .server = server->name,
            .pid_file = memory_string(file.text),
            .status = file.status,
            .pid = pid,
            .is_named = is_named_in(pid, file.text),
            .is_worker = server->has_workers && (status.flags & FORKED_WITHOUT_EXEC),
            .is_inside = is_inside,
        };
        MEMORY_APPEND(out->items, out->count, process);
    }
}

void pid_files_find(const struct grants *grants, pid_t init, struct server_processes *out)
{
    DIR *listing = opendir("/proc");
    if (!listing)
        error_fatal("cannot list this machine's processes: %m");
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        const pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0)
            pid_files_check_process(grants, init, pid, out);
    }
    closedir(listing);
}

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

void pid_files_restart(struct pid_files_cursor *cursor)
{
    *cursor = (struct pid_files_cursor){newest_pid(), clock_ms()};
}

bool pid_files_find_new(const struct grants *grants, pid_t init, struct pid_files_cursor *cursor,
                        struct server_processes *out)
{
    if (clock_ms() - cursor->scanned_ms >= PID_FILES_FULL_SCAN_MS)
        return false;
    const pid_t newest = newest_pid();
    if (newest < cursor->last_pid || newest - cursor->last_pid > MAX_NEW_PIDS)
        return false;
    while (cursor->last_pid < newest)
        pid_files_check_process(grants, init, ++cursor->last_pid, out);
    return true;
}

bool pid_files_is_held_outside(const struct server_process *process)
{
    return !process->is_inside && (process->is_named || process->is_worker);
}

void pid_files_free(struct server_processes *processes)
{
    for (size_t i = 0; i < processes->count; i++)
        free(processes->items[i].pid_file);
    free(processes->items);
    *processes = (struct server_processes){0};
}
