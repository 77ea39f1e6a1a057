#include "launcher/fs/base_mounts.h"

#include "common/buffer.h"
#include "common/text.h"

#include <sys/utsname.h>

enum { MAX_SYSTEM_FILE = 64 * 1024 * 1024 };

static void add_existing(struct mount_plan *plan, enum mount_kind kind, const char *const *paths,
                         size_t count)
{
    for (size_t i = 0; i < count; i++) {
        AUTO_PATH struct path path = {0};
        if (!path_resolve("/", paths[i], &path, NULL))
            continue;
        if (path.exists)
            mount_plan_add_source(plan, kind, &path);
    }
}

static void plan_devices(struct mount_plan *plan)
{
    static const char *const DEVICES[] = {"/dev/null",   "/dev/zero",    "/dev/full",
                                          "/dev/random", "/dev/urandom", "/dev/tty"};
    mount_plan_add(plan, MOUNT_EMPTY, "/dev", NULL);
    add_existing(plan, MOUNT_DEVICE, DEVICES, COUNT_OF(DEVICES));
    mount_plan_add(plan, MOUNT_DEVPTS, "/dev/pts", NULL);
    mount_plan_add(plan, MOUNT_TEMP, "/dev/shm", NULL);
    mount_plan_add(plan, MOUNT_LINK, "/dev/ptmx", "pts/ptmx");
    mount_plan_add(plan, MOUNT_LINK, "/dev/fd", "/proc/self/fd");
    mount_plan_add(plan, MOUNT_LINK, "/dev/stdin", "/proc/self/fd/0");
    mount_plan_add(plan, MOUNT_LINK, "/dev/stdout", "/proc/self/fd/1");
    mount_plan_add(plan, MOUNT_LINK, "/dev/stderr", "/proc/self/fd/2");
}

void base_mounts_plan_folders(struct mount_plan *plan, enum read_scope scope)
{
    static const char *const ROOT[] = {"/"};
    static const char *const SYSTEM[] = {"/usr",    "/bin", "/sbin", "/lib", "/lib32", "/lib64",
                                         "/libx32", "/etc", "/opt",  "/sys", "/nix"};
    static const char *const TEMPORARY[] = {"/tmp", "/var/tmp", "/run", "/var/run"};
    static const char *const PROGRAMS_IN_RUN[] = {"/run/current-system"}; /* NixOS */
    mount_plan_add(plan, MOUNT_EMPTY, "/", NULL);
    if (scope == READ_SCOPE_BROAD)
        add_existing(plan, MOUNT_READ, ROOT, COUNT_OF(ROOT));
    else
        add_existing(plan, MOUNT_READ, SYSTEM, COUNT_OF(SYSTEM));
    add_existing(plan, MOUNT_TEMP, TEMPORARY, COUNT_OF(TEMPORARY));
    add_existing(plan, MOUNT_READ, PROGRAMS_IN_RUN, COUNT_OF(PROGRAMS_IN_RUN));
    mount_plan_add(plan, MOUNT_PROC, "/proc", NULL);
    plan_devices(plan);
}

void base_mounts_plan_container(struct mount_plan *plan)
{
    mount_plan_add(plan, MOUNT_EMPTY, "/", NULL);
    mount_plan_add(plan, MOUNT_TEMP, "/tmp", NULL);
}

/* Replaces the file at the resolved path, because such a file is often a symlink into /run. */
static void replace_file(struct mount_plan *plan, const char *name, const char *content)
{
    AUTO_PATH struct path path = {0};
    if (!path_resolve("/", name, &path, NULL))
        return;
    if (!path.exists && mount_plan_base_of(plan, path.text)->kind != MOUNT_TEMP)
        return;
    mount_plan_add(plan, MOUNT_FILE, path.text, content);
    mount_plan_add_source(plan, MOUNT_FILE, &path);
}

/*
 * Copies only the loopback lines of /etc/hosts. A connection to any other name in that file would
 * reach the proxy as a bare address, and the rule for the name would not match.
 */
static void copy_loopback_names(struct buffer *out)
{
    AUTO_FCLOSE FILE *file = fopen("/etc/hosts", "re");
    if (!file)
        return;
    AUTO_FREE char *line = NULL;
    for (size_t size = 0; getline(&line, &size, file) > 0;) {
        const char *text = line + strspn(line, " \t");
        if (text_starts_with(text, "127.") || text_starts_with(text, "::1 ") ||
            text_starts_with(text, "::1\t"))
            buffer_format(out, "%.*s\n", (int)strcspn(text, "\n"), text);
    }
}

/*
 * Makes host lookups use files and DNS. The host may rely only on a daemon such as
 * systemd-resolved, which the sandbox cannot reach.
 */
static void plan_nsswitch(struct mount_plan *plan)
{
    static const char NAME[] = "/etc/nsswitch.conf";
    AUTO_BUFFER struct buffer file = {0};
    AUTO_BUFFER struct buffer copy = {0};
    path_read_file(NAME, MAX_SYSTEM_FILE, &file);
    bool differs = false;
    for (struct reader text = buffer_bytes(&file); text.length > 0;) {
        struct reader line = reader_trimmed(reader_item(&text, '\n'));
        if (reader_skip(&line, "hosts:"))
            differs |= !reader_is(reader_trimmed(line), "files dns");
        else
            buffer_format(&copy, "%.*s\n", (int)line.length, line.data);
    }
    buffer_format(&copy, "hosts: files dns\n%c", '\0');
    if (differs)
        replace_file(plan, NAME, copy.memory);
}

/*
 * Adds the user to /etc/passwd if missing. The daemons that serve directory accounts cannot be
 * reached from the sandbox, and ssh refuses to run for an unknown user.
 */
static void plan_passwd(struct mount_plan *plan, const struct xdg_dirs *xdg)
{
    static const char NAME[] = "/etc/passwd";
    AUTO_BUFFER struct buffer file = {0};
    buffer_add(&file, "\n", 1);
    AUTO_FREE char *start = memory_format("\n%s:", xdg->user);
    if (!path_read_file(NAME, MAX_SYSTEM_FILE, &file))
        return;
    if (memmem(file.memory, file.length, start, strlen(start)))
        return;
    AUTO_FREE char *copy = memory_format(
        "%s:x:%u:%u::%s:/bin/sh%.*s", xdg->user, geteuid(), getegid(),
        xdg->account_home ? xdg->account_home : xdg->home, (int)file.length, file.memory);
    replace_file(plan, NAME, copy);
}

void base_mounts_plan_name_service(struct mount_plan *plan, const struct xdg_dirs *xdg)
{
    struct utsname system;
    uname(&system);
    AUTO_BUFFER struct buffer hosts = {0};
    copy_loopback_names(&hosts);
    buffer_format(&hosts, "127.0.0.1 localhost\n127.0.0.1 %s\n", system.nodename);
    buffer_add(&hosts, "", 1);
    replace_file(plan, "/etc/hosts", hosts.memory);
    replace_file(plan, "/etc/resolv.conf", "nameserver 127.0.0.1\nsearch .\n");
    plan_nsswitch(plan);
    plan_passwd(plan, xdg);
}

bool base_mounts_list_sockets(struct strings *out)
{
    AUTO_FCLOSE FILE *file = fopen("/proc/net/unix", "re");
    if (!file)
        return false;
    AUTO_FREE char *line = NULL;
    for (size_t size = 0; getline(&line, &size, file) > 0;) {
        int path_at = 0;
        sscanf(line, "%*s %*s %*s %*s %*s %*s %*s %n", &path_at);
        line[strcspn(line, "\n")] = '\0';
        if (line[path_at] == '/')
            memory_strings_add(out, line + path_at);
    }
    return true;
}
