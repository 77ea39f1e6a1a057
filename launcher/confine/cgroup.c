/*
 * A cgroup can enable controllers for its children only while it has no processes of its own. So
 * the processes in the base cgroup, under which runs get theirs, move to a leaf cgroup. They move
 * back when the last run under that base has ended.
 */
#include "launcher/confine/cgroup.h"

#include "common/text.h"
#include "launcher/util/path.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <signal.h>
#include <sys/vfs.h>

enum {
    MAX_FILE = 1024 * 1024,
    CPU_PERIOD_US = 100000,
    LOCK_WAIT_MS = 2000,
    ATTEMPTS = 200,
    RETRY_US = 10000,
    FOLDER_MODE = 0755
};

static const char ROOT[] = "/sys/fs/cgroup";
static const char LEAF[] = "sbx-net-others";
static const char PREFIX[] = "sbx-net-run-";

/* Returns the file's content, to be freed. A file that cannot be read gives "". */
static char *read_value(const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_BUFFER struct buffer text = {0};
    path_read_file(path, MAX_FILE, &text);
    return memory_format("%.*s", (int)text.length, buffer_bytes(&text).data);
}

static bool write_value(const char *folder, const char *name, const char *text)
{
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_CLOSE const int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    return write(fd, text, strlen(text)) == (ssize_t)strlen(text);
}

static bool write_number(const char *folder, const char *name, uint64_t number)
{
    AUTO_FREE char *text = memory_format("%" PRIu64, number);
    return write_value(folder, name, text);
}

char *cgroup_of(pid_t pid)
{
    struct statfs system;
    if (statfs(ROOT, &system) < 0)
        return NULL;
    if (system.f_type != CGROUP2_SUPER_MAGIC)
        return NULL;
    AUTO_FREE char *process = memory_format("/proc/%d", pid);
    AUTO_FREE char *lines = read_value(process, "cgroup");
    const char *path = strstr(lines, "0::/");
    if (!path || strstr(path, "/.."))
        return NULL;
    path += strlen("0::");
    return memory_format("%s%.*s", ROOT, (int)strcspn(path, "\n"), path);
}

bool cgroup_is_alone(const char *own)
{
    AUTO_FREE char *members = read_value(own, "cgroup.procs");
    AUTO_FREE char *own_pid = memory_format("%d\n", getpid());
    return strcmp(members, own_pid) == 0;
}

bool cgroup_join(const char *folder, pid_t pid)
{
    return write_number(folder, "cgroup.procs", (uint64_t)pid);
}

static void move_all(const char *from, const char *to)
{
    AUTO_FREE char *members = read_value(from, "cgroup.procs");
    char *rest = members;
    for (char *pid = strsep(&rest, "\n"); pid && *pid; pid = strsep(&rest, "\n"))
        write_value(to, "cgroup.procs", pid);
}

/* Tells whether a cgroup was made by a run whose process is gone. */
static bool is_stale(const char *name)
{
    if (!text_starts_with(name, PREFIX))
        return false;
    if (kill((pid_t)strtol(name + strlen(PREFIX), NULL, 10), 0) == 0)
        return false;
    return errno == ESRCH;
}

/* Removes the cgroups of killed runs. Returns how many children remain, not counting the leaf. */
static size_t remove_stale(const char *base)
{
    DIR *listing = opendir(base);
    if (!listing)
        return 0;
    size_t count = 0;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        const char *name = entry->d_name;
        if (entry->d_type != DT_DIR || strcmp(name, ".") == 0 || strcmp(name, "..") == 0 ||
            strcmp(name, LEAF) == 0)
            continue;
        bool removed = false;
        if (is_stale(name))
            removed = unlinkat(dirfd(listing), name, AT_REMOVEDIR) == 0;
        if (!removed)
            count++;
    }
    closedir(listing);
    return count;
}

/* Undoes enable_controllers(), unless another child of the base still needs the controllers. */
static void restore_base(const char *base)
{
    AUTO_FREE char *leaf = path_join(base, LEAF);
    if (remove_stale(base) > 0)
        return;
    if (access(leaf, F_OK) < 0)
        return;
    if (!write_value(base, "cgroup.subtree_control", "-memory -cpu -pids"))
        return;
    move_all(leaf, base);
    rmdir(leaf);
}

/*
 * The base is emptied even for `cpu` or `pids` alone. With processes in the base, enabling only
 * those controllers would make the base the root of a threaded subtree.
 */
static bool enable_controllers(const char *base, const struct limits *limits)
{
    AUTO_FREE char *wanted =
        memory_format("%s%s%s", limits->memory ? "+memory " : "",
                      limits->cpu_percent ? "+cpu " : "", limits->pids ? "+pids" : "");
    AUTO_FREE char *leaf = path_join(base, LEAF);
    /* The machine's root cgroup has no type, and may keep its processes. */
    AUTO_FREE char *type = read_value(base, "cgroup.type");
    for (int i = 0; *type && i < ATTEMPTS; i++) {
        AUTO_FREE char *members = read_value(base, "cgroup.procs");
        if (!*members)
            break;
        const bool made = mkdir(leaf, FOLDER_MODE) == 0;
        if (!made && errno != EEXIST)
            return false;
        if (i + 1 == ATTEMPTS)
            return false;
        move_all(base, leaf);
    }
    return write_value(base, "cgroup.subtree_control", wanted);
}

static bool limit_memory(const char *folder, uint64_t bytes)
{
    if (bytes == 0)
        return true;
    if (!write_number(folder, "memory.max", bytes))
        return false;
    if (write_value(folder, "memory.swap.max", "0"))
        return true;
    return errno == ENOENT; /* The kernel does not account for swap. */
}

static bool limit_cpu(const char *folder, int percent)
{
    if (percent == 0)
        return true;
    AUTO_FREE char *cpu_max =
        memory_format("%" PRIu64 " %d", (uint64_t)percent * CPU_PERIOD_US / 100, CPU_PERIOD_US);
    return write_value(folder, "cpu.max", cpu_max);
}

static bool limit_pids(const char *folder, int count)
{
    if (count == 0)
        return true;
    return write_number(folder, "pids.max", (uint64_t)count);
}

static bool make_with_limits(const char *base, const char *folder, const struct limits *limits)
{
    if (!enable_controllers(base, limits))
        return false;
    if (mkdir(folder, FOLDER_MODE) < 0)
        return false;
    if (!limit_memory(folder, limits->memory))
        return false;
    if (!limit_cpu(folder, limits->cpu_percent))
        return false;
    return limit_pids(folder, limits->pids);
}

char *cgroup_make(const char *own, const struct limits *limits)
{
    AUTO_FREE char *base = memory_string(own);
    if (strcmp(basename(base), LEAF) == 0)
        path_go_up(base);
    if (access(base, W_OK) < 0)
        return NULL;
    AUTO_CLOSE const int lock = path_lock_folder(base, LOCK_WAIT_MS);
    if (lock < 0)
        return NULL;
    remove_stale(base);
    AUTO_FREE char *folder = memory_format("%s/%s%d", base, PREFIX, getpid());
    if (make_with_limits(base, folder, limits))
        return memory_string(folder);
    rmdir(folder);
    restore_base(base);
    return NULL;
}

static bool is_at_most(const char *folder, const char *name, uint64_t most)
{
    AUTO_FREE char *text = read_value(folder, name);
    if (most == 0)
        return true;
    uint64_t number;
    return text_to_number(text, strcspn(text, " \n"), most, &number);
}

bool cgroup_has_limits(const char *folder, const struct limits *limits)
{
    if (!is_at_most(folder, "memory.max", limits->memory))
        return false;
    if (!is_at_most(folder, "pids.max", (uint64_t)limits->pids))
        return false;
    return is_at_most(folder, "cpu.max", (uint64_t)limits->cpu_percent * CPU_PERIOD_US / 100);
}

uint64_t cgroup_count(const char *folder, const char *file, const char *name)
{
    AUTO_FREE char *text = read_value(folder, file);
    uint64_t count = 0;
    for (struct reader rest = reader_of(text); rest.length > 0;) {
        struct reader line = reader_item(&rest, '\n');
        if (reader_is(reader_item(&line, ' '), name))
            text_to_number(line.data, line.length, UINT64_MAX, &count);
    }
    return count;
}

void cgroup_remove(const char *folder)
{
    AUTO_FREE char *base = memory_string(folder);
    path_go_up(base);
    AUTO_CLOSE const int lock = path_lock_folder(base, LOCK_WAIT_MS);
    write_value(folder, "cgroup.kill", "1");
    for (int i = 0; i < ATTEMPTS; i++) {
        if (rmdir(folder) == 0)
            break;
        if (errno != EBUSY)
            break;
        usleep(RETRY_US);
    }
    if (lock >= 0)
        restore_base(base);
}
