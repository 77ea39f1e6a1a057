#include "launcher/backend/native/landlock_rules.h"

#include "common/text.h"
#include "launcher/confine/landlock.h"

#include <dirent.h>
#include <fcntl.h>

/* Landlock checks an open of /dev/stdout as an open of the file behind the stream. */
static void allow_streams(const struct landlock *ruleset)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        const int mode = fcntl(fd, F_GETFL) & O_ACCMODE;
        if (mode != O_WRONLY)
            landlock_allow_fd(ruleset, fd, LANDLOCK_READ);
        if (mode != O_RDONLY)
            landlock_allow_fd(ruleset, fd, LANDLOCK_WRITE_EXISTING);
    }
}

/* The sandbox's root contains only what may be read, so one rule is enough for reading. */
static void allow_with_mounts(const struct landlock *ruleset, const struct sandbox_spec *spec)
{
    landlock_allow(ruleset, "/", LANDLOCK_READ_EXECUTE);
    for (size_t i = 0; i < spec->plan->count; i++) {
        const struct mount_entry *entry = &spec->plan->entries[i];
        if (entry->kind == MOUNT_SOCKET && spec->features.landlock_abi >= LANDLOCK_ABI_SOCKET_FILES)
            landlock_allow(ruleset, entry->path, LANDLOCK_CONNECT);
        if (mount_plan_is_writable(entry->kind))
            landlock_allow(ruleset, entry->path, LANDLOCK_EVERYTHING);
        if (entry->kind == MOUNT_DEVICE || entry->kind == MOUNT_DEVPTS || entry->kind == MOUNT_PROC)
            landlock_allow(ruleset, entry->path, LANDLOCK_WRITE_EXISTING);
    }
}

/*
 * Tells whether an entry keeps the host's file from the command. The system files that we replace
 * are not secret, so they do not count.
 */
static bool hides_host_path(const struct mount_entry *entry)
{
    if (entry->kind == MOUNT_FILE)
        return !text_starts_with(entry->path, "/etc/") && !text_ends_with(entry->path, "/cacerts");
    return entry->kind == MOUNT_EMPTY || entry->kind == MOUNT_TEMP || entry->kind == MOUNT_VOLUME ||
           entry->kind == MOUNT_COPY || entry->kind == MOUNT_ABSENT || entry->kind == MOUNT_MASK;
}

/* Landlock has no deny rules, so the siblings of a hidden path are allowed one by one. */
static void allow_except_hidden(const struct landlock *ruleset, const struct mount_plan *plan,
                                const char *path)
{
    bool contains_hidden = false;
    for (const struct mount_entry *entry = plan->entries; entry < plan->entries + plan->count;
         entry++) {
        if (hides_host_path(entry) && strcmp(entry->path, path) == 0)
            return;
        contains_hidden |= hides_host_path(entry) && path_within(entry->path, path);
    }
    AUTO_CLOSE const int fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (fstat(fd, &status) < 0)
        return;
    if (S_ISLNK(status.st_mode))
        return;
    if (!contains_hidden || !S_ISDIR(status.st_mode)) {
        landlock_allow_fd(ruleset, fd, LANDLOCK_READ_EXECUTE);
        return;
    }
    landlock_allow_fd(ruleset, fd, LANDLOCK_LIST);
    DIR *listing = opendir(path);
    if (!listing)
        return;
    for (const struct dirent *child = readdir(listing); child; child = readdir(listing)) {
        AUTO_FREE char *inner = path_join(path, child->d_name);
        if (strcmp(child->d_name, ".") != 0 && strcmp(child->d_name, "..") != 0)
            allow_except_hidden(ruleset, plan, inner);
    }
    closedir(listing);
}

static void allow_without_mounts(const struct landlock *ruleset, const struct sandbox_spec *spec)
{
    const struct mount_plan *plan = spec->plan;
    for (const struct mount_entry *entry = plan->entries; entry < plan->entries + plan->count;
         entry++) {
        const char *source = entry->text ? entry->text : entry->path;
        if (entry->kind == MOUNT_READ || entry->kind == MOUNT_MIRROR || entry->kind == MOUNT_PROC ||
            entry->kind == MOUNT_DEVICE)
            allow_except_hidden(ruleset, plan, entry->path);
        if (entry->kind == MOUNT_DEVICE)
            landlock_allow(ruleset, entry->path, LANDLOCK_WRITE_EXISTING);
        if (entry->kind == MOUNT_WRITE || entry->kind == MOUNT_VOLUME)
            landlock_allow(ruleset, source, LANDLOCK_EVERYTHING);
        if (entry->kind == MOUNT_SOCKET && spec->features.landlock_abi >= LANDLOCK_ABI_SOCKET_FILES)
            landlock_allow(ruleset, source, LANDLOCK_CONNECT);
    }
    landlock_allow(ruleset, spec->staging, LANDLOCK_EVERYTHING);
}

static struct landlock begin_ruleset(const struct sandbox_spec *spec)
{
    if (spec->features.network)
        return landlock_begin(spec->features.landlock_abi);
    return landlock_begin_on_host(spec->features.landlock_abi, spec->ports.http);
}

struct landlock landlock_rules_build(const struct sandbox_spec *spec)
{
    const struct landlock ruleset = begin_ruleset(spec);
    if (spec->features.mounts)
        allow_with_mounts(&ruleset, spec);
    else
        allow_without_mounts(&ruleset, spec);
    return ruleset;
}

/*
 * A Landlock rule covers the mounts below its folder too, and a writable folder above would let a
 * command put something else at the path.
 */
static bool is_apart_from_host(const struct mount_plan *plan, const struct mount_entry *folder)
{
    for (const struct mount_entry *entry = plan->entries; entry < plan->entries + plan->count;
         entry++) {
        if (entry == folder)
            continue;
        const bool is_host_folder = entry->kind == MOUNT_READ || entry->kind == MOUNT_MIRROR ||
                                    entry->kind == MOUNT_WRITE || entry->kind == MOUNT_VOLUME;
        if (is_host_folder && path_within(entry->path, folder->path))
            return false;
        if (mount_plan_is_writable(entry->kind) && path_within(folder->path, entry->path))
            return false;
    }
    return true;
}

void landlock_rules_allow_private_sockets(const struct landlock *ruleset,
                                          const struct sandbox_spec *spec)
{
    if (!spec->features.mounts || spec->features.landlock_abi < LANDLOCK_ABI_SOCKET_FILES)
        return;
    for (size_t i = 0; i < spec->plan->count; i++) {
        const struct mount_entry *entry = &spec->plan->entries[i];
        if (entry->kind == MOUNT_TEMP && is_apart_from_host(spec->plan, entry))
            landlock_allow(ruleset, entry->path, LANDLOCK_CONNECT);
    }
}

void landlock_rules_apply(const struct landlock *ruleset)
{
    allow_streams(ruleset);
    landlock_enforce(ruleset);
}
