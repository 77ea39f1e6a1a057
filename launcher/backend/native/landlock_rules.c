#include "launcher/backend/native/landlock_rules.h"

#include "common/text.h"
#include "launcher/confine/landlock.h"

#include <dirent.h>
#include <fcntl.h>

/* Opening /dev/stdout is judged anew, as opening the file behind it. */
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

/* The tree holds only what may be read, so one rule does for reading. */
static void allow_in_our_tree(const struct landlock *ruleset, const struct sandbox_spec *sandbox)
{
    landlock_allow(ruleset, "/", LANDLOCK_READ_EXECUTE);
    for (size_t i = 0; i < sandbox->plan->count; i++) {
        const struct mount_entry *node = &sandbox->plan->entries[i];
        if (node->kind == MOUNT_SOCKET &&
            sandbox->features.landlock_abi >= LANDLOCK_ABI_SOCKET_FILES)
            landlock_allow(ruleset, node->path, LANDLOCK_CONNECT);
        if (mount_plan_is_writable(node->kind))
            landlock_allow(ruleset, node->path, LANDLOCK_EVERYTHING);
        if (node->kind == MOUNT_DEVICE || node->kind == MOUNT_DEVPTS || node->kind == MOUNT_PROC)
            landlock_allow(ruleset, node->path, LANDLOCK_WRITE_EXISTING);
    }
}

/* Tells whether the plan keeps the host's own file from the command. Those of the system are no
 * secret. */
static bool is_cover(const struct mount_entry *node)
{
    if (node->kind == MOUNT_FILE)
        return !text_starts_with(node->path, "/etc/") && !text_ends_with(node->path, "/cacerts");
    return node->kind == MOUNT_EMPTY || node->kind == MOUNT_TEMP || node->kind == MOUNT_VOLUME ||
           node->kind == MOUNT_COPY || node->kind == MOUNT_ABSENT || node->kind == MOUNT_MASK;
}

/* Landlock cannot take a right away, so what lies beside a hidden path is allowed entry by entry.
 */
static void allow_around_covers(const struct landlock *ruleset, const struct mount_plan *plan,
                                const char *path)
{
    bool holds_cover = false;
    for (const struct mount_entry *node = plan->entries; node < plan->entries + plan->count;
         node++) {
        if (is_cover(node) && strcmp(node->path, path) == 0)
            return;
        holds_cover |= is_cover(node) && path_within(node->path, path);
    }
    AUTO_CLOSE const int fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (fstat(fd, &status) < 0 || S_ISLNK(status.st_mode))
        return;
    holds_cover &= S_ISDIR(status.st_mode);
    landlock_allow_fd(ruleset, fd, holds_cover ? LANDLOCK_LIST : LANDLOCK_READ_EXECUTE);
    DIR *listing = holds_cover ? opendir(path) : NULL;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        AUTO_FREE char *inner = path_join(path, entry->d_name);
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            allow_around_covers(ruleset, plan, inner);
    }
    if (listing)
        closedir(listing);
}

static void allow_in_hosts_tree(const struct landlock *ruleset, const struct sandbox_spec *sandbox)
{
    const struct mount_plan *plan = sandbox->plan;
    for (const struct mount_entry *node = plan->entries; node < plan->entries + plan->count;
         node++) {
        const char *source = node->text ? node->text : node->path;
        if (node->kind == MOUNT_READ || node->kind == MOUNT_MIRROR || node->kind == MOUNT_PROC ||
            node->kind == MOUNT_DEVICE)
            allow_around_covers(ruleset, plan, node->path);
        if (node->kind == MOUNT_DEVICE)
            landlock_allow(ruleset, node->path, LANDLOCK_WRITE_EXISTING);
        if (node->kind == MOUNT_WRITE || node->kind == MOUNT_VOLUME)
            landlock_allow(ruleset, source, LANDLOCK_EVERYTHING);
        if (node->kind == MOUNT_SOCKET &&
            sandbox->features.landlock_abi >= LANDLOCK_ABI_SOCKET_FILES)
            landlock_allow(ruleset, source, LANDLOCK_CONNECT);
    }
    landlock_allow(ruleset, sandbox->staging, LANDLOCK_EVERYTHING);
}

void landlock_rules_apply(const struct sandbox_spec *sandbox)
{
    const struct sandbox_features *features = &sandbox->features;
    const struct landlock ruleset =
        features->network ? landlock_begin(features->landlock_abi)
                          : landlock_begin_on_host(features->landlock_abi, sandbox->ports.http);
    (features->mounts ? allow_in_our_tree : allow_in_hosts_tree)(&ruleset, sandbox);
    allow_streams(&ruleset);
    landlock_enforce(&ruleset);
}
