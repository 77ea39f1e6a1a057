/*
 * The new root is stacked on the old one, where paths do not see it, and is filled through
 * descriptors. Our own folders are all in one tmpfs, the workshop, which lies under /proc.
 */
#include "launcher/backend/native/mounts.h"

#include "launcher/backend/native/diagnose.h"
#include "launcher/backend/native/mount_api.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>

enum {
    NOSUID_NODEV = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV,
    FOLDER_MODE = 0755,
    FILE_MODE = 0644,
    TEMP_MODE = 01777,
    BYTES_PER_INODE = 4096, /* empty files take memory too */
    SPARE_INODES = 1024,
};

static const char TEMP_FOLDER[] = "temp";

static void require(bool done, const char *step, const char *path)
{
    if (!done)
        error_fatal("cannot %s %s in the sandbox: %m", step, path);
}

static int open_source(const struct mounts *mounts, const struct mount_entry *entry)
{
    const int fd = mount_api_open(mounts->host, entry->text ? entry->text : entry->path);
    struct stat status = {0};
    require(fd >= 0 && fstat(fd, &status) == 0, "open", entry->path);
    if (!entry->text && (status.st_dev != entry->device || status.st_ino != entry->inode))
        error_fatal("%s was replaced while the sandbox was starting; try again", entry->path);
    return fd;
}

static void clone_host_trees(struct mounts *mounts, enum mount_kind kind)
{
    for (size_t i = 0; i < mounts->plan->count; i++) {
        const struct mount_entry *entry = &mounts->plan->entries[i];
        if (entry->kind != kind)
            continue;
        AUTO_CLOSE const int source = open_source(mounts, entry);
        mounts->trees[i] = mount_api_clone(source, "");
        require(mount_api_restrict(
                    mounts->trees[i],
                    path_within(entry->path, "/dev") ? MOUNT_ATTR_NOSUID : NOSUID_NODEV, true),
                "mount", entry->path);
    }
}

void mounts_begin(struct mounts *mounts, const struct mount_plan *plan)
{
    *mounts = (struct mounts){.plan = plan, .host = open("/", O_PATH | O_CLOEXEC)};
    mounts->trees = memory_zeroed(plan->count * sizeof *mounts->trees);
    for (size_t i = 0; i < plan->count; i++)
        mounts->trees[i] = -1;
    if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
        diagnose_fatal("cannot mount in the new user namespace");
    clone_host_trees(mounts, MOUNT_WRITE);
    clone_host_trees(mounts, MOUNT_VOLUME);
    require(mount_api_restrict(mounts->host, MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID, true),
            "protect", "/");
}

/* Makes a folder in the workshop, under `store`, and returns a mount of it. */
static int new_folder(struct mounts *mounts, const char *parent, mode_t mode)
{
    struct overmounts *overmounts = &mounts->overmounts;
    AUTO_FREE char *name = memory_format("%s/%u", parent, overmounts->serial++);
    return mkdirat(overmounts->scratch, name, mode) < 0
               ? -1
               : mount_api_clone(overmounts->scratch, name);
}

static int new_file(struct mounts *mounts, const struct mount_entry *entry)
{
    struct overmounts *overmounts = &mounts->overmounts;
    AUTO_FREE char *name = memory_format("%u", overmounts->serial++);
    AUTO_CLOSE const int fd =
        openat(overmounts->scratch, name, O_WRONLY | O_CREAT | O_CLOEXEC, FILE_MODE);
    const ssize_t length = (ssize_t)(entry->length ? entry->length : strlen(entry->text));
    if (fd < 0)
        return -1;
    errno = ENOSPC; /* A short write sets no error of its own. */
    if (write(fd, entry->text, (size_t)length) != length)
        return -1;
    return mount_api_clone(overmounts->scratch, name);
}

static int new_tree(struct mounts *mounts, const struct mount_entry *entry)
{
    if (entry->kind == MOUNT_READ || entry->kind == MOUNT_SOCKET) {
        AUTO_CLOSE const int source = open_source(mounts, entry);
        return mount_api_clone(source, "");
    }
    if (entry->kind == MOUNT_PROC)
        return mount_api_new("proc", (const char *[]){NULL}, NOSUID_NODEV | MOUNT_ATTR_NOEXEC);
    if (entry->kind == MOUNT_DEVPTS)
        return mount_api_new("devpts", (const char *[]){"ptmxmode", "0666", "mode", "0600", NULL},
                             MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOEXEC);
    if (entry->kind == MOUNT_FILE)
        return new_file(mounts, entry);
    if (entry->kind == MOUNT_TEMP)
        return new_folder(mounts, TEMP_FOLDER, entry->is_private ? S_IRWXU : TEMP_MODE);
    return new_folder(mounts, ".", FOLDER_MODE);
}

/* An entry that vanishes or changes while we copy is simply left out. */
static bool mirror_child(int source, int folder, const struct dirent *child)
{
    char target[PATH_MAX] = {0};
    if ((child->d_type == DT_LNK || child->d_type == DT_UNKNOWN) &&
        readlinkat(source, child->d_name, target, sizeof target - 1) > 0)
        return symlinkat(target, folder, child->d_name) == 0;
    if (child->d_type == DT_SOCK || child->d_type == DT_FIFO)
        return true;
    AUTO_CLOSE const int tree = mount_api_clone(source, child->d_name);
    return (mount_api_make_mount_point(tree, folder, child->d_name) &&
            mount_api_attach(tree, folder, child->d_name)) ||
           errno == ENOENT || errno == EACCES || errno == ENOTCONN;
}

static void fill_mirror(const struct mounts *mounts, const struct mount_entry *entry, int folder)
{
    AUTO_CLOSE const int source = open_source(mounts, entry);
    DIR *listing = fdopendir(openat(source, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!listing) /* not ours to list, so the command finds it empty */
        return;
    for (const struct dirent *child; (child = readdir(listing));) {
        AUTO_FREE char *path = path_join(entry->path, child->d_name);
        if (strcmp(child->d_name, ".") != 0 && strcmp(child->d_name, "..") != 0 &&
            !mount_plan_base_at(mounts->plan, path))
            require(mirror_child(source, folder, child), "mount", path);
    }
    closedir(listing);
}

/* Much of /proc belongs to the whole machine, and user 0 may write it without any capability. */
static void protect_proc(int proc)
{
    struct stat status;
    if (fstatat(proc, "sys", &status, 0) == 0 && status.st_uid != geteuid())
        return;
    DIR *listing = fdopendir(openat(proc, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    require(listing != NULL, "list", "/proc");
    for (const struct dirent *child; (child = readdir(listing));) {
        if (child->d_type == DT_LNK || !isalpha((unsigned char)child->d_name[0]))
            continue;
        AUTO_CLOSE const int tree = mount_api_clone(proc, child->d_name);
        require(mount_api_restrict(tree, MOUNT_ATTR_RDONLY, true) &&
                    mount_api_attach(tree, proc, child->d_name),
                "protect", "/proc");
    }
    closedir(listing);
}

/* Opens the folder that a node goes into. Missing ones are made, but only in a folder of ours. */
static int open_parent(const struct mounts *mounts, const char *path, bool *is_ours)
{
    AUTO_FREE char *parent = memory_string(path);
    path_go_up(parent);
    int fd = mount_api_open(mounts->overmounts.root, parent);
    struct stat status = {0};
    if (fd < 0 || fstat(fd, &status) < 0 || !S_ISDIR(status.st_mode)) {
        memory_auto_close(&fd);
        AUTO_CLOSE const int above =
            strcmp(parent, "/") == 0 ? -1 : open_parent(mounts, parent, is_ours);
        errno = ENOENT;
        if (above < 0 || !*is_ours)
            return -1;
        unlinkat(above, basename(parent), 0); /* what an earlier run left in a store */
        mkdirat(above, basename(parent), FOLDER_MODE);
        return mount_api_open(mounts->overmounts.root, parent);
    }
    *is_ours = mount_plan_base_of(mounts->plan, parent)->kind == MOUNT_VOLUME;
    for (size_t i = 0; i < COUNT_OF(mounts->own_devices); i++)
        *is_ours |= status.st_dev == mounts->own_devices[i];
    return fd;
}

static bool copy_file(const struct mounts *mounts, const struct mount_entry *entry, int folder)
{
    AUTO_CLOSE const int found = open_source(mounts, entry);
    AUTO_FREE char *link = memory_format("/proc/self/fd/%d", found);
    AUTO_CLOSE const int source = open(link, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    AUTO_CLOSE const int copy = openat(folder, basename(entry->path),
                                       O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    ssize_t count;
    while ((count = sendfile(copy, source, NULL, INT_MAX)) > 0)
        continue;
    return count == 0;
}

static void mount_base(struct mounts *mounts, size_t index)
{
    const struct mount_entry *entry = &mounts->plan->entries[index];
    const char *name = basename(entry->path);
    bool is_ours = false;
    AUTO_CLOSE const int parent = open_parent(mounts, entry->path, &is_ours);
    require(parent >= 0, "make a place for", entry->path);
    if (entry->kind == MOUNT_LINK) {
        if (is_ours)
            unlinkat(parent, name, 0);
        require(!is_ours || symlinkat(entry->text, parent, name) == 0 || errno == EEXIST, "link",
                entry->path);
        return;
    }
    if (entry->kind == MOUNT_COPY) {
        require(is_ours && copy_file(mounts, entry, parent), "copy", entry->path);
        return;
    }
    int *tree = &mounts->trees[index];
    if (*tree < 0)
        *tree = new_tree(mounts, entry);
    if (*tree < 0 && entry->kind == MOUNT_PROC)
        diagnose_fatal("cannot mount /proc in the sandbox");
    require((!is_ours || mount_api_make_mount_point(*tree, parent, name)) &&
                mount_api_attach(*tree, parent, name),
            "mount", entry->path);
}

static int new_tmpfs(struct mounts *mounts, enum own_tmpfs which, const char *const *options)
{
    const int tree = mount_api_new("tmpfs", options, NOSUID_NODEV);
    struct stat status;
    require(tree >= 0 && fstat(tree, &status) == 0, "mount", "a tmpfs");
    mounts->own_devices[which] = status.st_dev;
    return tree;
}

static void mount_root(struct mounts *mounts)
{
    const struct mount_plan *plan = mounts->plan;
    const char *const plain[] = {"mode", "0755", NULL};
    const bool from_host = plan->entries[0].kind == MOUNT_READ;
    const int root =
        from_host ? mount_api_clone(mounts->host, "") : new_tmpfs(mounts, OWN_ROOT, plain);
    const int scratch = new_tmpfs(mounts, OWN_SCRATCH, plain);
    mounts->trees[0] = root;
    require(mount_api_attach(root, mounts->host, "") &&
                (from_host || mount_api_make_mount_point(scratch, root, "proc")) &&
                mount_api_attach(scratch, root, "proc") &&
                overmounts_init(&mounts->overmounts, plan, root, scratch),
            "mount", "/");

    AUTO_FREE char *size = memory_format("%" PRIu64, plan->tmp_size);
    AUTO_FREE char *inodes =
        memory_format("%" PRIu64, plan->tmp_size / BYTES_PER_INODE + SPARE_INODES);
    AUTO_CLOSE const int temp =
        new_tmpfs(mounts, OWN_TEMP, (const char *[]){"size", size, "nr_inodes", inodes, NULL});
    require(mount_api_make_mount_point(temp, scratch, TEMP_FOLDER) &&
                mount_api_attach(temp, scratch, TEMP_FOLDER),
            "mount", "/tmp");
}

static void build_entry(struct mounts *mounts, size_t index)
{
    const struct mount_entry *entry = &mounts->plan->entries[index];
    if (mount_plan_is_overmount(entry->kind))
        require(overmounts_mount(&mounts->overmounts, mounts->plan, index) != OVERMOUNTS_FAILED,
                "protect", entry->path);
    else if (index > 0 && entry->kind != MOUNT_ABSENT)
        mount_base(mounts, index);
    if (entry->kind == MOUNT_MIRROR)
        fill_mirror(mounts, entry, mounts->trees[index]);
    if (entry->kind == MOUNT_PROC)
        protect_proc(mounts->trees[index]);
}

void mounts_finish(struct mounts *mounts)
{
    const struct mount_plan *plan = mounts->plan;
    const mode_t mask = umask(0);
    clone_host_trees(mounts, MOUNT_DEVICE);
    require(mount_api_restrict(mounts->host, MOUNT_ATTR_NODEV, true), "protect", "/");
    mount_root(mounts);
    for (size_t i = 0; i < plan->count; i++)
        build_entry(mounts, i);
    for (size_t i = 0; i < plan->count; i++) {
        const enum mount_kind kind = plan->entries[i].kind;
        /* A folder of ours that leads to a grant is made after its pin's turn has come. */
        if (kind == MOUNT_PIN)
            require(overmounts_remount(&mounts->overmounts, plan, i) != OVERMOUNTS_FAILED,
                    "protect", plan->entries[i].path);
        if (kind == MOUNT_EMPTY || kind == MOUNT_MIRROR || kind == MOUNT_FILE)
            require(mount_api_restrict(mounts->trees[i], MOUNT_ATTR_RDONLY, false), "protect",
                    plan->entries[i].path);
        if (i > 0)
            memory_auto_close(&mounts->trees[i]);
    }
    require(fchdir(mounts->overmounts.root) == 0 && syscall(SYS_pivot_root, ".", ".") == 0 &&
                umount2(".", MNT_DETACH) == 0 && chdir("/") == 0,
            "change to", "the new root");
    close(mounts->host);
    umask(mask);
}
