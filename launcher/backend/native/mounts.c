/*
 * The new root is mounted on top of the old one, where path lookups do not see it, and is filled
 * through descriptors. Our own folders are all in the scratch folder, a tmpfs that ends up hidden
 * under the mount on /proc.
 */
#include "launcher/backend/native/mounts.h"

#include "launcher/backend/native/diagnose.h"
#include "launcher/backend/native/mirror.h"
#include "launcher/backend/native/mount_api.h"
#include "launcher/util/fd.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>

/* glibc has these flags from 2.36 on, and there the kernel's header can conflict with its own. */
#ifndef MOUNT_ATTR_RDONLY
#include <linux/mount.h>
#endif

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

/* Opens an entry's source on the host, and checks that it is still the file that was planned. */
static int open_source(const struct mounts *mounts, const struct mount_entry *entry)
{
    const int fd = mount_api_open(mounts->host, entry->text ? entry->text : entry->path);
    require(fd >= 0, "open", entry->path);
    if (entry->text)
        return fd; /* The plan holds no identity for such a source. */
    struct stat status = {0};
    require(fstat(fd, &status) == 0, "open", entry->path);
    if (status.st_dev != entry->device || status.st_ino != entry->inode)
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
        const uint64_t attributes =
            path_within(entry->path, "/dev") ? MOUNT_ATTR_NOSUID : NOSUID_NODEV;
        require(mount_api_restrict(mounts->trees[i], attributes, true), "mount", entry->path);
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

/* Makes a folder under `parent` in the scratch folder, and returns a detached mount of it. */
static int new_folder(struct mounts *mounts, const char *parent, mode_t mode)
{
    struct overmounts *overmounts = &mounts->overmounts;
    AUTO_FREE char *name = memory_format("%s/%u", parent, overmounts->serial++);
    if (mkdirat(overmounts->scratch, name, mode) < 0)
        return -1;
    return mount_api_clone(overmounts->scratch, name);
}

static bool copy_source(const struct mounts *mounts, const struct mount_entry *entry, int copy)
{
    AUTO_CLOSE const int found = open_source(mounts, entry);
    AUTO_FREE char *link = memory_format("/proc/self/fd/%d", found);
    AUTO_CLOSE const int source = open(link, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (source < 0)
        return false;
    for (;;) {
        const ssize_t count = sendfile(copy, source, NULL, INT_MAX);
        if (count <= 0)
            return count == 0;
    }
}

/* Returns the mount of an earlier entry that extends the same file in the same way, or -1. */
static int find_same_file(const struct mounts *mounts, const struct mount_entry *entry)
{
    const struct mount_entry *entries = mounts->plan->entries;
    for (const struct mount_entry *other = entries; other < entry; other++) {
        if (other->has_source && reader_equals((struct reader){other->text, other->length},
                                               (struct reader){entry->text, entry->length}))
            return mounts->trees[other - entries];
    }
    return -1;
}

static int new_extended_file(struct mounts *mounts, const struct mount_entry *entry)
{
    const int same = find_same_file(mounts, entry);
    if (same >= 0)
        return mount_api_clone(same, "");
    struct overmounts *overmounts = &mounts->overmounts;
    AUTO_FREE char *name = memory_format("%u", overmounts->serial++);
    AUTO_CLOSE const int copy =
        openat(overmounts->scratch, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE);
    require(copy >= 0, "make", entry->path);
    require(copy_source(mounts, entry, copy), "copy", entry->text);
    struct reader ending = {entry->text, entry->length};
    reader_take(&ending, strlen(entry->text) + 1, NULL);
    require(fd_write_all(copy, ending), "make", entry->path);
    return mount_api_clone(overmounts->scratch, name);
}

static int new_file(struct mounts *mounts, const struct mount_entry *entry)
{
    if (entry->has_source)
        return new_extended_file(mounts, entry);
    return overmounts_new_file(&mounts->overmounts, mount_plan_content(entry));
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

static void fill_mirror(const struct mounts *mounts, const struct mount_entry *entry, int folder)
{
    AUTO_CLOSE const int source = open_source(mounts, entry);
    mirror_fill(mounts->plan, entry->path, source, folder);
}

/* Much of /proc affects the whole machine, and user 0 may write there without any capability. */
static void protect_proc(int proc)
{
    struct stat status;
    const bool has_sys = fstatat(proc, "sys", &status, 0) == 0;
    if (has_sys && status.st_uid != geteuid())
        return;
    DIR *listing = fdopendir(openat(proc, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    require(listing != NULL, "list", "/proc");
    for (const struct dirent *child = readdir(listing); child; child = readdir(listing)) {
        if (child->d_type == DT_LNK || !isalpha((unsigned char)child->d_name[0]))
            continue;
        AUTO_CLOSE const int tree = mount_api_clone(proc, child->d_name);
        require(mount_api_restrict(tree, MOUNT_ATTR_RDONLY, true), "protect", "/proc");
        require(mount_api_attach(tree, proc, child->d_name), "protect", "/proc");
    }
    closedir(listing);
}

static bool stat_folder(int fd, struct stat *status)
{
    if (fd < 0)
        return false;
    if (fstat(fd, status) < 0)
        return false;
    return S_ISDIR(status->st_mode);
}

static void close_parent(struct mount_parent *parent)
{
    if (parent->path)
        close(parent->fd);
    free(parent->path);
    parent->path = NULL;
}

static const struct mount_parent *keep_parent(struct mounts *mounts, const char *path, int fd,
                                              bool is_ours)
{
    struct mount_parent *slot = &mounts->parents[mounts->parents_opened++ % MOUNTS_KEPT_PARENTS];
    close_parent(slot);
    *slot = (struct mount_parent){memory_string(path), fd, is_ours};
    return slot;
}

static bool is_own_folder(const struct mounts *mounts, const char *path, dev_t device)
{
    for (size_t i = 0; i < COUNT_OF(mounts->own_devices); i++) {
        if (device == mounts->own_devices[i])
            return true;
    }
    return mount_plan_base_of(mounts->plan, path)->kind == MOUNT_VOLUME;
}

/* An earlier run may have left a file of that name in a volume. */
static void make_folder(int above, const char *name)
{
    if (mkdirat(above, name, FOLDER_MODE) == 0)
        return;
    unlinkat(above, name, 0);
    mkdirat(above, name, FOLDER_MODE);
}

/*
 * Returns the parent folder of `path` in the new root until the next call, or NULL. Missing folders
 * are created only in places of ours. A folder sorts before all that is in it, so nothing is
 * mounted on or above one that has been opened here, and it can be kept for the next entries.
 */
static const struct mount_parent *open_parent(struct mounts *mounts, const char *path)
{
    AUTO_FREE char *folder = memory_string(path);
    path_go_up(folder);
    for (size_t i = 0; i < MOUNTS_KEPT_PARENTS; i++) {
        if (mounts->parents[i].path && strcmp(mounts->parents[i].path, folder) == 0)
            return &mounts->parents[i];
    }
    int fd = mount_api_open(mounts->overmounts.root, folder);
    struct stat status = {0};
    if (stat_folder(fd, &status))
        return keep_parent(mounts, folder, fd, is_own_folder(mounts, folder, status.st_dev));
    memory_auto_close(&fd);
    const struct mount_parent *above =
        strcmp(folder, "/") == 0 ? NULL : open_parent(mounts, folder);
    errno = ENOENT;
    if (!above || !above->is_ours)
        return NULL;
    make_folder(above->fd, basename(folder));
    fd = mount_api_open(mounts->overmounts.root, folder);
    return fd < 0 ? NULL : keep_parent(mounts, folder, fd, true);
}

static bool copy_file(const struct mounts *mounts, const struct mount_entry *entry, int folder)
{
    AUTO_CLOSE const int copy = openat(folder, basename(entry->path),
                                       O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    return copy_source(mounts, entry, copy);
}

static void mount_base(struct mounts *mounts, size_t index)
{
    const struct mount_entry *entry = &mounts->plan->entries[index];
    const char *name = basename(entry->path);
    const struct mount_parent *place = open_parent(mounts, entry->path);
    require(place != NULL, "make a place for", entry->path);
    const int parent = place->fd;
    const bool is_ours = place->is_ours;
    if (entry->kind == MOUNT_LINK) {
        if (is_ours)
            require(path_replace_link(parent, name, entry->text), "link", entry->path);
        return;
    }
    if (entry->kind == MOUNT_COPY) {
        require(is_ours, "copy", entry->path);
        require(copy_file(mounts, entry, parent), "copy", entry->path);
        return;
    }
    int *tree = &mounts->trees[index];
    if (*tree < 0)
        *tree = new_tree(mounts, entry);
    if (*tree < 0 && entry->kind == MOUNT_PROC)
        diagnose_fatal("cannot mount /proc in the sandbox");
    if (is_ours)
        require(mount_api_make_mount_point(*tree, parent, name), "mount", entry->path);
    require(mount_api_attach(*tree, parent, name), "mount", entry->path);
}

static int new_tmpfs(struct mounts *mounts, enum own_tmpfs which, const char *const *options)
{
    const int tree = mount_api_new("tmpfs", options, NOSUID_NODEV);
    struct stat status;
    require(tree >= 0, "mount", "a tmpfs");
    require(fstat(tree, &status) == 0, "mount", "a tmpfs");
    mounts->own_devices[which] = status.st_dev;
    return tree;
}

static void mount_root(struct mounts *mounts)
{
    const struct mount_plan *plan = mounts->plan;
    const char *const plain[] = {"mode", "0755", NULL};
    const bool from_host = plan->entries[0].kind == MOUNT_READ;
    int root;
    if (from_host)
        root = mount_api_clone(mounts->host, "");
    else
        root = new_tmpfs(mounts, OWN_ROOT, plain);
    const int scratch = new_tmpfs(mounts, OWN_SCRATCH, plain);
    mounts->trees[0] = root;
    require(mount_api_attach(root, mounts->host, ""), "mount", "/");
    if (!from_host)
        require(mount_api_make_mount_point(scratch, root, "proc"), "mount", "/");
    require(mount_api_attach(scratch, root, "proc"), "mount", "/");
    require(overmounts_init(&mounts->overmounts, plan, root, scratch), "mount", "/");

    AUTO_FREE char *size = memory_format("%" PRIu64, plan->tmp_size);
    AUTO_FREE char *inodes =
        memory_format("%" PRIu64, plan->tmp_size / BYTES_PER_INODE + SPARE_INODES);
    AUTO_CLOSE const int temp =
        new_tmpfs(mounts, OWN_TEMP, (const char *[]){"size", size, "nr_inodes", inodes, NULL});
    require(mount_api_make_and_attach(temp, scratch, TEMP_FOLDER), "mount", "/tmp");
}

static void build_entry(struct mounts *mounts, size_t index)
{
    const struct mount_entry *entry = &mounts->plan->entries[index];
    if (entry->kind == MOUNT_PRIVATE)
        return; /* Its volume may come later in the plan. */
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

static bool pivot_into(int root)
{
    if (fchdir(root) < 0)
        return false;
    if (syscall(SYS_pivot_root, ".", ".") < 0)
        return false;
    if (umount2(".", MNT_DETACH) < 0)
        return false;
    return chdir("/") == 0;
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
    for (size_t i = 0; i < MOUNTS_KEPT_PARENTS; i++)
        close_parent(&mounts->parents[i]);
    for (size_t i = 0; i < plan->count; i++) {
        const enum mount_kind kind = plan->entries[i].kind;
        /* A folder that we create on the way to a grant did not exist yet when its pin came up. */
        if (kind == MOUNT_PIN)
            require(overmounts_remount(&mounts->overmounts, plan, i) != OVERMOUNTS_FAILED,
                    "protect", plan->entries[i].path);
        if (kind == MOUNT_PRIVATE)
            require(overmounts_mount(&mounts->overmounts, plan, i) != OVERMOUNTS_FAILED, "protect",
                    plan->entries[i].path);
        if (kind == MOUNT_EMPTY || kind == MOUNT_MIRROR || kind == MOUNT_FILE)
            require(mount_api_restrict(mounts->trees[i], MOUNT_ATTR_RDONLY, false), "protect",
                    plan->entries[i].path);
        if (i > 0)
            memory_auto_close(&mounts->trees[i]);
    }
    require(pivot_into(mounts->overmounts.root), "change to", "the new root");
    close(mounts->host);
    umask(mask);
}
