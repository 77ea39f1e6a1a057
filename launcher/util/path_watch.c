#include "launcher/util/path_watch.h"

#include "launcher/util/fd.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/fanotify.h>
#include <sys/signalfd.h>
#include <sys/vfs.h>

enum {
    NAME_EVENTS = DN_CREATE | DN_DELETE | DN_ATTRIB, /* A rename counts as the first two. */
    CONTENT_EVENTS = NAME_EVENTS | DN_MODIFY,
    MAX_ENTRIES = 4096,
    DRAIN_SIZE = 4096,
};

bool path_watch_is_supported(int fd)
{
    static const uint32_t ZFS = 0x2fc12fc1;
    static const uint32_t BCACHEFS = 0xca451a4e;
    const uint32_t local[] = {
        EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC,       BTRFS_SUPER_MAGIC, F2FS_SUPER_MAGIC,
        TMPFS_MAGIC,      OVERLAYFS_SUPER_MAGIC, RAMFS_MAGIC,       ZFS,
        BCACHEFS};
    struct statfs status;
    if (fstatfs(fd, &status) < 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(local); i++) {
        if ((uint32_t)status.f_type == local[i])
            return true;
    }
    return false;
}

static bool add_source(const struct path_watch *watch, int fd, uint32_t events)
{
    return epoll_ctl(watch->fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = events}) == 0;
}

static bool open_watch(struct path_watch *watch)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGIO);
    sigprocmask(SIG_BLOCK, &set, NULL);
    *watch = (struct path_watch){
        .is_open = true,
        .fd = epoll_create1(EPOLL_CLOEXEC),
        .signals = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC),
        .files = -1,
        .mount_table = -1,
    };
    if (add_source(watch, watch->signals, EPOLLIN))
        return true;
    path_watch_close(watch);
    return false;
}

static void forget_folders(struct path_watch *watch)
{
    for (size_t i = 0; i < watch->paths.count; i++)
        memory_auto_close(&watch->folders[i]);
    free(watch->folders);
    watch->folders = NULL;
    memory_strings_free(&watch->paths);
}

static void drain(int fd)
{
    char ignored[DRAIN_SIZE];
    while (read(fd, ignored, sizeof ignored) > 0)
        continue;
}

void path_watch_begin(struct path_watch *watch)
{
    if (!watch->is_open) {
        if (!open_watch(watch))
            return;
    }
    forget_folders(watch);
    drain(watch->signals);
    if (watch->files >= 0) {
        fanotify_mark(watch->files, FAN_MARK_FLUSH, 0, AT_FDCWD, NULL);
        drain(watch->files);
    }
    watch->is_complete = true;
}

/* A link, a file or nothing in place of the folder is no failure: its parent reports a change. */
static int open_folder(struct path_watch *watch, const char *path)
{
    const int fd = fd_open_without_links(AT_FDCWD, path, O_RDONLY | O_DIRECTORY);
    if (fd >= 0)
        watch->is_complete = path_watch_is_supported(fd);
    else
        watch->is_complete = errno == ENOENT || errno == ENOTDIR || errno == ELOOP;
    return fd;
}

/* Returns the folder's descriptor, which the watch owns, or -1. */
static int watch_folder(struct path_watch *watch, const char *path, int events)
{
    size_t index = 0;
    while (index < watch->paths.count && strcmp(watch->paths.items[index], path) != 0)
        index++;
    watch->is_complete &= index < PATH_WATCH_MAX_FOLDERS;
    if (!watch->is_complete)
        return -1;
    if (index == watch->paths.count) {
        watch->folders = memory_grow(watch->folders, index, sizeof *watch->folders);
        watch->folders[index] = open_folder(watch, path);
        memory_strings_add(&watch->paths, path);
    } else if (events == NAME_EVENTS) {
        return watch->folders[index];
    }
    const int fd = watch->folders[index];
    if (fd >= 0)
        watch->is_complete &= fcntl(fd, F_NOTIFY, events) == 0;
    return fd;
}

/* Parents come first, so that a folder cannot be replaced unnoticed once it has been opened. */
void path_watch_add_name(struct path_watch *watch, const char *top, const char *path)
{
    AUTO_FREE char *parent = memory_string(path);
    if (strcmp(path, top) == 0 || !path_go_up(parent))
        return;
    path_watch_add_name(watch, top, parent);
    watch_folder(watch, parent, NAME_EVENTS);
}

void path_watch_add_folder(struct path_watch *watch, const char *path, unsigned depth)
{
    const int folder = watch_folder(watch, path, CONTENT_EVENTS);
    if (folder < 0 || depth == 0)
        return;
    DIR *listing = opendir(path);
    watch->is_complete &= listing != NULL;
    if (!listing)
        return;
    for (size_t count = 0; watch->is_complete; count++) {
        const struct dirent *entry = readdir(listing);
        if (!entry)
            break;
        watch->is_complete = count < MAX_ENTRIES;
        if ((entry->d_type != DT_DIR && entry->d_type != DT_UNKNOWN) ||
            strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        AUTO_FREE char *inner = path_join(path, entry->d_name);
        path_watch_add_folder(watch, inner, depth - 1);
    }
    closedir(listing);
}

/* Keeps `fd` in `place` if the watch can wait on it. */
static bool keep_source(const struct path_watch *watch, int *place, int fd, uint32_t events)
{
    if (!add_source(watch, fd, events)) {
        memory_auto_close(&fd);
        return false;
    }
    *place = fd;
    return true;
}

static bool watch_mounts(struct path_watch *watch)
{
    if (watch->mount_table >= 0)
        return true;
    return keep_source(watch, &watch->mount_table,
                       open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC), EPOLLPRI);
}

/* fanotify watches the file itself, so it also reports a write through a hard link or a mount. */
static bool watch_content(struct path_watch *watch, const char *path)
{
    AUTO_CLOSE const int file = fd_open_without_links(AT_FDCWD, path, O_PATH);
    if (file < 0)
        return errno == ENOENT || errno == ENOTDIR;
    if (!path_watch_is_supported(file))
        return false;
    if (watch->files < 0) {
        const int group = fanotify_init(FAN_REPORT_FID | FAN_NONBLOCK | FAN_CLOEXEC, O_RDONLY);
        if (!keep_source(watch, &watch->files, group, EPOLLIN))
            return false;
    }
    return fanotify_mark(watch->files, FAN_MARK_ADD, FAN_MODIFY | FAN_ATTRIB | FAN_CLOSE_WRITE,
                         AT_FDCWD, path) == 0;
}

static bool took_same_way(const struct path *a, const struct path *b)
{
    if (strcmp(a->text, b->text) != 0 || a->links.count != b->links.count)
        return false;
    for (size_t i = 0; i < a->links.count; i++) {
        if (strcmp(a->links.items[i], b->links.items[i]) != 0)
            return false;
    }
    return true;
}

static bool watch_file(struct path_watch *watch, const char *path)
{
    if (!watch_mounts(watch))
        return false;
    AUTO_PATH struct path resolved = {0};
    if (!path_resolve("/", path, &resolved, NULL))
        return false;
    for (size_t i = 0; i < resolved.links.count; i++)
        path_watch_add_name(watch, "/", resolved.links.items[i]);
    path_watch_add_name(watch, "/", resolved.text);
    if (!watch->is_complete)
        return false;
    /* A link may have been changed before its folder was watched. */
    AUTO_PATH struct path again = {0};
    if (!path_resolve("/", path, &again, NULL))
        return false;
    if (!took_same_way(&resolved, &again))
        return false;
    return watch_content(watch, resolved.text);
}

void path_watch_add_file(struct path_watch *watch, const char *path)
{
    if (watch->is_complete)
        watch->is_complete = watch_file(watch, path);
}

void path_watch_close(struct path_watch *watch)
{
    if (!watch->is_open)
        return;
    forget_folders(watch);
    drain(watch->signals); /* A pending SIGIO would kill the process once it is unblocked. */
    memory_auto_close(&watch->fd);
    memory_auto_close(&watch->signals);
    memory_auto_close(&watch->files);
    memory_auto_close(&watch->mount_table);
    *watch = (struct path_watch){0};
}
