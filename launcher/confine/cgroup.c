/*
 * A cgroup can hand controllers to its children only while it holds no process. So those in ours
 * move to a child of their own, and come back when the last run there has ended.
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
    return fd >= 0 && write(fd, text, strlen(text)) == (ssize_t)strlen(text);
}

static bool write_number(const char *folder, const char *name, uint64_t number)
{
    AUTO_FREE char *text = memory_format("%" PRIu64, number);
    return write_value(folder, name, text);
}

char *cgroup_of(pid_t pid)
{
    struct statfs system;
    if (statfs(ROOT, &system) < 0 || system.f_type != CGROUP2_SUPER_MAGIC)
        return NULL;
    AUTO_FREE char *process = memory_format("/proc/%d", pid);
    AUTO_FREE char *lines = read_value(process, "cgroup");
    const char *path = strstr(lines, "0::/");
    return path && !strstr(path, "/..")
               ? memory_format("%s%.*s", ROOT, (int)strcspn(path + 3, "\n"), path + 3)
               : NULL;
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
    for (char *rest = members, *pid; (pid = strsep(&rest, "\n")) && *pid;)
        write_value(to, "cgroup.procs", pid);
}

/* Removes those of runs that were killed. Returns how many other children there are, but for the
 * refuge. */
static size_t remove_stale(const char *base)
{
    size_t count = 0;
    DIR *listing = opendir(base);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        const char *name = entry->d_name;
        if (entry->d_type != DT_DIR || strcmp(name, ".") == 0 || strcmp(name, "..") == 0 ||
            strcmp(name, LEAF) == 0)
            continue;
        const bool stale = text_starts_with(name, PREFIX) &&
                           kill((pid_t)strtol(name + strlen(PREFIX), NULL, 10), 0) < 0 &&
                           errno == ESRCH;
        count += !stale || unlinkat(dirfd(listing), name, AT_REMOVEDIR) < 0;
    }
    if (listing)
        closedir(listing);
    return count;
}

static void restore_base(const char *base)
{
    AUTO_FREE char *leaf = path_join(base, LEAF);
    if (remove_stale(base) > 0 || access(leaf, F_OK) < 0 ||
        !write_value(base, "cgroup.subtree_control", "-memory -cpu -pids"))
        return;
    move_all(leaf, base);
    rmdir(leaf);
}

/* Without the refuge, enabling only `cpu` or `pids` would make this the root of a threaded tree. */
static bool enable_controllers(const char *base, const struct limits *limits)
{
    AUTO_FREE char *wanted =
        memory_format("%s%s%s", limits->memory ? "+memory " : "",
                      limits->cpu_percent ? "+cpu " : "", limits->pids ? "+pids" : "");
    AUTO_FREE char *leaf = path_join(base, LEAF);
    AUTO_FREE char *type =
        read_value(base, "cgroup.type"); /* the machine's root has none, and no such rule */
    for (int i = 0; *type && i < ATTEMPTS; i++) {
        AUTO_FREE char *members = read_value(base, "cgroup.procs");
        if (!*members)
            break;
        if ((mkdir(leaf, FOLDER_MODE) < 0 && errno != EEXIST) || i + 1 == ATTEMPTS)
            return false;
        move_all(base, leaf);
    }
    return write_value(base, "cgroup.subtree_control", wanted);
}

static bool set_limits(const char *folder, const struct limits *limits)
{
    AUTO_FREE char *cpu_max = memory_format(
        "%" PRIu64 " %d", (uint64_t)limits->cpu_percent * CPU_PERIOD_US / 100, CPU_PERIOD_US);
    return (!limits->memory ||
            (write_number(folder, "memory.max", limits->memory) &&
             (write_value(folder, "memory.swap.max", "0") || errno == ENOENT))) &&
           (!limits->cpu_percent || write_value(folder, "cpu.max", cpu_max)) &&
           (!limits->pids || write_number(folder, "pids.max", (uint64_t)limits->pids));
}

char *cgroup_make(const char *own, const struct limits *limits)
{
    AUTO_FREE char *base = memory_string(own);
    if (strcmp(basename(base), LEAF) == 0)
        path_go_up(base);
    AUTO_CLOSE const int lock = access(base, W_OK) == 0 ? path_lock_folder(base, LOCK_WAIT_MS) : -1;
    if (lock < 0)
        return NULL;
    remove_stale(base);
    AUTO_FREE char *folder = memory_format("%s/%s%d", base, PREFIX, getpid());
    if (enable_controllers(base, limits) && mkdir(folder, FOLDER_MODE) == 0 &&
        set_limits(folder, limits))
        return memory_string(folder);
    rmdir(folder);
    restore_base(base);
    return NULL;
}

static bool is_at_most(const char *folder, const char *name, uint64_t most)
{
    AUTO_FREE char *text = read_value(folder, name);
    uint64_t number;
    return most == 0 || text_to_number(text, strcspn(text, " \n"), most, &number);
}

bool cgroup_has_limits(const char *folder, const struct limits *limits)
{
    return is_at_most(folder, "memory.max", limits->memory) &&
           is_at_most(folder, "pids.max", (uint64_t)limits->pids) &&
           is_at_most(folder, "cpu.max", (uint64_t)limits->cpu_percent * CPU_PERIOD_US / 100);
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
    for (int i = 0; i < ATTEMPTS && rmdir(folder) < 0 && errno == EBUSY; i++)
        usleep(RETRY_US);
    if (lock >= 0)
        restore_base(base);
}
