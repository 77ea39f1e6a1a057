#include "launcher/backend/container/container_mounts.h"

#include "launcher/backend/container/inside_program.h"
#include "launcher/backend/container/mount_points.h"
#include "launcher/backend/staging.h"
#include "launcher/fs/mirror_children.h"
#include "launcher/fs/pid_files.h"
#include "launcher/inside/protocol.h"
#include "launcher/tools/tools.h"

#include <limits.h>
#include <mntent.h>

struct translation {
    const struct sandbox_spec *spec;
    struct container_mounts *mounts;
    unsigned serial;
    struct error *error;
};

const struct container_mount *container_mounts_find_holder(const struct container_mounts *mounts,
                                                           const char *path)
{
    for (size_t i = mounts->count; i-- > 0;) {
        if (path_within(path, mounts->items[i].target))
            return &mounts->items[i];
    }
    return NULL;
}

static bool holds(const struct container_mount *holder, enum container_source kind)
{
    return holder && holder->kind == kind;
}

static bool is_own_folder(const struct container_mount *holder)
{
    return holds(holder, SOURCE_VOLUME) || holds(holder, SOURCE_STAGED);
}

/* Returns where the host has what the container sees at `path`, to be freed. */
static char *host_path(const struct container_mount *holder, const char *path)
{
    return memory_format("%s%s", holder->source, path + strlen(holder->target));
}

/* Copies the mount into the list, in place of any with the same target. */
static void insert(struct container_mounts *mounts, struct container_mount mount)
{
    mount.target = memory_string(mount.target);
    mount.source = mount.source ? memory_string(mount.source) : NULL;
    size_t position = mounts->count;
    while (position > 0 && strcmp(mounts->items[position - 1].target, mount.target) >= 0)
        position--;
    if (position < mounts->count && strcmp(mounts->items[position].target, mount.target) == 0) {
        mount.is_project |= mounts->items[position].is_project && mount.kind == SOURCE_HOST;
        free(mounts->items[position].target);
        free(mounts->items[position].source);
    } else {
        mounts->items = memory_grow(mounts->items, mounts->count, sizeof mount);
        memmove(&mounts->items[position + 1], &mounts->items[position],
                (mounts->count - position) * sizeof mount);
        mounts->count++;
    }
    mounts->items[position] = mount;
}

static bool make_mount_point(const struct translation *state, const struct container_mount *mount)
{
    const struct container_mount *holder =
        container_mounts_find_holder(state->mounts, mount->target);
    if (!holder || holder->kind == SOURCE_TMPFS || strcmp(holder->target, mount->target) == 0)
        return true;
    if (holder->kind == SOURCE_HOST)
        return mount_points_identify(mount->target, &(struct stat){0});
    return mount_points_make(holder->source, mount->target + strlen(holder->target),
                             mount->kind == SOURCE_TMPFS || S_ISDIR(mount->status.st_mode));
}

/* `planned` is the plan's entry, if that says which file the source must be. */
static bool add(const struct translation *state, struct container_mount mount,
                const struct mount_entry *planned)
{
    if (mount.kind != SOURCE_TMPFS) {
        if (!mount_points_identify(mount.source, &mount.status))
            return error_set(state->error, "cannot mount %s in the container: %m", mount.source);
    }
    if (planned &&
        (mount.status.st_dev != planned->device || mount.status.st_ino != planned->inode))
        return error_set(state->error, "%s was replaced while the sandbox was starting; try again",
                         mount.target);
    if (!make_mount_point(state, &mount))
        return error_set(state->error, "cannot make a place for %s in the container: %m",
                         mount.target);
    insert(state->mounts, mount);
    return true;
}

/* Mounts a new file with this content or, if that is NULL, a new folder. */
static bool add_staged(struct translation *state, char *target, const struct reader *content)
{
    AUTO_FREE char *name = memory_format("mount-%u", state->serial++);
    AUTO_FREE char *source = path_join(state->spec->staging, name);
    const bool made = content ? path_replace_file(state->spec->staging, name, *content)
                              : mkdir(source, S_IRWXU) == 0;
    if (!made)
        return error_set(state->error, "cannot make %s: %m", source);
    return add(state, (struct container_mount){SOURCE_STAGED, target, source, .is_readonly = true},
               NULL);
}

/* A host's file that has vanished or is out of the user's reach is left out. */
static bool add_readonly_if_there(const struct translation *state, char *path)
{
    struct stat status;
    if (!mount_points_identify(path, &status))
        return true;
    return add(state, (struct container_mount){SOURCE_HOST, path, path, .is_readonly = true}, NULL);
}

static bool add_link(const struct translation *state, const char *path, const char *target)
{
    const struct container_mount *holder = container_mounts_find_holder(state->mounts, path);
    if (!is_own_folder(holder))
        return true; /* The host's folder has the link, and for the image see add_aliases(). */
    if (!mount_points_link(holder->source, path + strlen(holder->target), target))
        return error_set(state->error, "cannot make the link %s in the container: %m", path);
    return true;
}

static bool add_mirrored(const struct translation *state, const struct mirror_child *child)
{
    char target[PATH_MAX] = {0};
    if (readlink(child->path, target, sizeof target - 1) > 0)
        return add_link(state, child->path, target);
    if (!strchr(child->path, ':'))
        return add_readonly_if_there(state, child->path);
    error_report("%s is left out of the container, as it has a colon", child->path);
    return true;
}

static bool add_mirror(struct translation *state, const struct mount_entry *entry)
{
    if (!add_staged(state, entry->path, NULL))
        return false;
    AUTO_CLOSE const int source = mount_points_open(entry->path);
    AUTO_MIRROR_CHILDREN struct mirror_children children = {0};
    if (!mirror_children_list(state->spec->plan, entry->path, source, &children))
        return error_set(state->error, "cannot list %s: %m", entry->path);
    for (size_t i = 0; i < children.count; i++) {
        if (!add_mirrored(state, &children.items[i]))
            return false;
    }
    return true;
}

/* A checkout in the home folder, such as one of dotfiles, does not make all of that a project. */
static bool is_project(const struct grants *grants, const char *path)
{
    const struct checkout *checkout = &grants->config->project.checkout;
    if (path_within(grants->home.text, path))
        return false;
    if (strcmp(path, grants_workspace(grants)) == 0)
        return true;
    return checkout->repository &&
           (strcmp(path, checkout->repository) == 0 || strcmp(path, checkout->root) == 0);
}

static bool add_host(const struct translation *state, const struct mount_entry *entry)
{
    const struct container_mount mount = {
        SOURCE_HOST, entry->path, entry->path, .is_readonly = entry->kind == MOUNT_READ,
        .is_project = is_project(state->spec->grants, entry->path)};
    return add(state, mount, entry);
}

static bool add_mask(const struct translation *state, char *path, bool is_folder)
{
    AUTO_FREE char *source =
        path_join(state->spec->staging, is_folder ? "mask-folder" : "mask-file");
    const int made = is_folder ? mkdir(source, 0) : mknod(source, S_IFREG, 0);
    if (made < 0 && errno != EEXIST)
        return error_set(state->error, "cannot make %s: %m", source);
    return add(state, (struct container_mount){SOURCE_MASK, path, source, .is_readonly = true},
               NULL);
}

/* A missing path needs no protection, unless the command could bring it back with chmod. */
static bool check_missing(const struct translation *state, const char *path)
{
    if (errno == ENOENT || errno == ENOTDIR)
        return true;
    const int cause = errno;
    AUTO_FREE char *closed = path_find_unsearchable_ancestor(path);
    if (!closed)
        return error_set(state->error, "cannot protect %s in the container: %s", path,
                         strerror(cause));
    return error_set(state->error,
                     "cannot protect %s in the container, as %s is closed.\n"
                     "To open it, run: chmod u+x %s",
                     path, closed, closed);
}

/* A pin is a mount of a folder on itself, since a mount point cannot be renamed or removed. */
static bool add_overmount(const struct translation *state, const struct mount_entry *entry)
{
    const struct container_mount *holder = container_mounts_find_holder(state->mounts, entry->path);
    if (!holder || holder->kind == SOURCE_TMPFS || holder->kind == SOURCE_STAGED)
        return true;
    if (entry->kind != MOUNT_MASK && holder->is_readonly)
        return true;
    if (entry->kind == MOUNT_PIN &&
        (holder->kind != SOURCE_HOST || strcmp(holder->target, entry->path) == 0))
        return true;
    AUTO_FREE char *source = host_path(holder, entry->path);
    struct stat status;
    if (!mount_points_identify(source, &status)) {
        if (errno == ELOOP && entry->kind == MOUNT_PIN)
            return true; /* An engine cannot mount on a symlink, so that is reviewed at the end. */
        return check_missing(state, source);
    }
    if (entry->kind == MOUNT_MASK)
        return add_mask(state, entry->path, S_ISDIR(status.st_mode));
    const struct container_mount mount = {holder->kind, entry->path, source,
                                          .is_readonly = entry->kind == MOUNT_READONLY};
    return add(state, mount, NULL);
}

static bool add_entry(struct translation *state, const struct mount_entry *entry)
{
    const struct container_mount *holder = container_mounts_find_holder(state->mounts, entry->path);
    if (holds(holder, SOURCE_MASK) || path_within(entry->path, TOOLS_FOLDER))
        return true;
    switch (entry->kind) {
    case MOUNT_EMPTY: /* Where none of the host's files would show, the image's do. */
        return holder && holder->kind != SOURCE_TMPFS ? add_staged(state, entry->path, NULL) : true;
    case MOUNT_TEMP:
        return add(state, (struct container_mount){SOURCE_TMPFS, .target = entry->path}, NULL);
    case MOUNT_READ:
    case MOUNT_WRITE:
        return add_host(state, entry);
    case MOUNT_MIRROR:
        return add_mirror(state, entry);
    case MOUNT_VOLUME:
        return add(state,
                   (struct container_mount){SOURCE_VOLUME, entry->path, .source = entry->text},
                   NULL);
    case MOUNT_LINK:
        return add_link(state, entry->path, entry->text);
    case MOUNT_FILE: {
        const struct reader content = mount_plan_content(entry);
        return add_staged(state, entry->path, &content);
    }
    case MOUNT_ABSENT:
        return true;
    case MOUNT_PIN:
    case MOUNT_READONLY:
    case MOUNT_MASK:
        return add_overmount(state, entry);
    default:
        return error_set(state->error, "a container cannot be given %s", entry->path);
    }
}

/*
 * A container's mounts are fixed, so only the servers that run at the start are covered. An empty
 * file would pass for a stale one, but a read-only mount cannot be replaced.
 */
static bool add_pid_files(const struct translation *state)
{
    AUTO_SERVER_PROCESSES struct server_processes found = {0};
    pid_files_find(state->spec->grants, 0, &found);
    SERVER_PROCESSES_EACH(process, &found) {
        const struct container_mount *holder =
            container_mounts_find_holder(state->mounts, process->pid_file);
        if (!holds(holder, SOURCE_HOST) || holder->is_readonly)
            continue;
        if (!pid_files_is_held_outside(process))
            continue;
        if (!add_readonly_if_there(state, process->pid_file))
            return false;
    }
    return true;
}

/* An engine makes only the top of a mount read-only, and not the file systems mounted under it. */
static bool add_submounts(const struct translation *state)
{
    AUTO_FCLOSE FILE *table = fopen("/proc/self/mounts", "re");
    if (!table)
        return error_set(state->error, "cannot list this machine's mounts: %m");
    for (const struct mntent *line = getmntent(table); line; line = getmntent(table)) {
        const struct container_mount *holder =
            container_mounts_find_holder(state->mounts, line->mnt_dir);
        if (!holds(holder, SOURCE_HOST) || !holder->is_readonly)
            continue;
        if (!add_readonly_if_there(state, line->mnt_dir))
            return false;
    }
    return true;
}

/* Repeats at `link` what the container has at and under `target`, with the same protection. */
static void add_alias(struct container_mounts *mounts, char *link, const char *target)
{
    AUTO_CONTAINER_MOUNTS struct container_mounts aliases = {0};
    const struct container_mount *holder = container_mounts_find_holder(mounts, target);
    if (holder && holder->source) {
        AUTO_FREE char *source = host_path(holder, target);
        struct container_mount alias = {holder->kind, link, source,
                                        .is_readonly = holder->is_readonly};
        if (!mount_points_identify(source, &alias.status))
            return;
        insert(&aliases, alias);
    }
    CONTAINER_MOUNTS_EACH(mount, mounts)
    {
        if (!path_within(mount->target, target))
            continue;
        AUTO_FREE char *path = memory_format("%s%s", link, mount->target + strlen(target));
        struct container_mount alias = *mount;
        alias.target = path;
        insert(&aliases, alias);
    }
    CONTAINER_MOUNTS_EACH(alias, &aliases)
    insert(mounts, *alias);
}

static int compare_longest_first(const void *a, const void *b)
{
    return (int)strlen(*(char *const *)b) - (int)strlen(*(char *const *)a);
}

/*
 * No symlink can be added to the image, so mounts take the place of one that leads to a grant. The
 * longest paths come first, as a link such as /home must also repeat the links under its target.
 */
static void add_aliases(const struct translation *state)
{
    const struct mount_plan *plan = state->spec->plan;
    AUTO_STRINGS struct strings links = {0};
    for (size_t i = 0; i < plan->count; i++) {
        const struct mount_entry *entry = &plan->entries[i];
        const struct container_mount *holder =
            container_mounts_find_holder(state->mounts, entry->path);
        if (entry->kind == MOUNT_LINK && (!holder || holder->kind == SOURCE_TMPFS))
            memory_strings_add(&links, entry->path);
    }
    if (links.count > 0)
        qsort(links.items, links.count, sizeof *links.items, compare_longest_first);
    for (size_t i = 0; i < links.count; i++) {
        AUTO_PATH struct path target = {0};
        if (!path_resolve("/", links.items[i], &target, NULL))
            continue;
        if (!path_within(links.items[i], target.text))
            add_alias(state->mounts, links.items[i], target.text);
    }
}

static bool add_own_folders(const struct translation *state)
{
    AUTO_FREE char *files = path_join(state->spec->staging, STAGING_FILES);
    const struct container_mount tools = {SOURCE_STAGED, (char[]){TOOLS_FOLDER}, files,
                                          .is_readonly = true};
    if (!add(state, tools, NULL))
        return false;
    AUTO_FREE char *programs = path_join(state->spec->staging, "programs");
    if (!inside_program_stage(programs, state->spec->ports.http, state->error))
        return false;
    const struct container_mount bin = {SOURCE_STAGED, (char[]){INSIDE_BIN}, programs,
                                        .is_readonly = true};
    return add(state, bin, NULL);
}

static bool add_all(struct translation *state)
{
    const struct mount_plan *plan = state->spec->plan;
    for (size_t i = 0; i < plan->count; i++) {
        if (!add_entry(state, &plan->entries[i]))
            return false;
    }
    if (!add_own_folders(state))
        return false;
    if (!add_pid_files(state))
        return false;
    if (!add_submounts(state))
        return false;
    add_aliases(state);
    return true;
}

bool container_mounts_prepare(const struct sandbox_spec *spec, struct container_mounts *out,
                              struct error *error)
{
    return add_all(&(struct translation){spec, out, 0, error});
}

void container_mounts_free(struct container_mounts *mounts)
{
    for (size_t i = 0; i < mounts->count; i++) {
        free(mounts->items[i].target);
        free(mounts->items[i].source);
    }
    free(mounts->items);
    *mounts = (struct container_mounts){0};
}
