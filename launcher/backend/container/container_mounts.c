#include "launcher/backend/container/container_mounts.h"

#include "launcher/fs/pid_files.h"
#include "launcher/tools/tools.h"

#include <inttypes.h>

/* A mount inside a hidden folder would expose part of that folder. */
static bool is_in_masked_folder(const struct mount_plan *plan, const char *path,
                                const char *workspace)
{
    AUTO_FREE char *above = memory_string(path);
    for (; path_within(above, workspace); path_go_up(above)) {
        if (strcmp(above, path) != 0 && mount_plan_is_under(plan, MOUNT_MASK, above))
            return true;
    }
    return false;
}

/* With `z`, SELinux stays on, and the files get a label that containers may use. */
static bool add_workspace(const struct engine *engine, const struct mount_plan *plan,
                          const char *workspace, struct strings *words, struct error *error)
{
    for (const struct mount_entry *entry = plan->entries; entry < plan->entries + plan->count;
         entry++) {
        const char *path = entry->path;
        /* Of several entries for one path, only the last becomes a mount. */
        const bool is_superseded =
            entry + 1 < plan->entries + plan->count && strcmp(entry[1].path, path) == 0;
        if (is_superseded || !path_within(path, workspace) ||
            !(entry->kind == MOUNT_WRITE || mount_plan_is_overmount(entry->kind)))
            continue;
        if (is_in_masked_folder(plan, path, workspace))
            continue;
        AUTO_FREE char *closed = path_find_unsearchable_ancestor(path);
        if (closed && !mount_plan_is_under(plan, MOUNT_MASK, closed))
            return error_set(error,
                             "--backend %s cannot protect %s, as %s is closed.\n"
                             "To open it, run: chmod u+x %s",
                             engine->name, path, closed, closed);
        struct stat status;
        if (lstat(path, &status) < 0)
            continue;
        if (S_ISLNK(status.st_mode))
            continue;
        if (strchr(path, ':'))
            return error_set(error, "--backend %s cannot mount %s, as it has a colon", engine->name,
                             path);
        if (entry->kind != MOUNT_MASK)
            memory_strings_format(words, "--volume=%s:%s:%s,z", path, path,
                                  mount_plan_is_under(plan, MOUNT_READONLY, path) ? "ro" : "rw");
        else if (S_ISDIR(status.st_mode))
            memory_strings_format(words, "--tmpfs=%s:ro%s", path,
                                  engine->tmpfs_copies_up ? ",notmpcopyup" : "");
        else
            memory_strings_format(words, "--volume=/dev/null:%s:ro", path);
    }
    return true;
}

/* A container's mounts are fixed, so only the servers that run at the start are covered. */
static bool add_pid_files(const struct engine *engine, const struct sandbox_spec *spec,
                          struct strings *words, struct error *error)
{
    AUTO_SERVER_PROCESSES struct server_processes found = {0};
    pid_files_find(spec->grants, 0, &found);
    SERVER_PROCESSES_EACH(process, &found) {
        const char *path = process->pid_file;
        if (!pid_files_is_held_outside(process) ||
            !path_within(path, grants_workspace(spec->grants)))
            continue;
        /* An empty file would pass for a stale one, but a read-only mount cannot be replaced. */
        AUTO_FREE char *word = memory_format("--volume=%s:%s:ro,z", path, path);
        if (!mount_plan_is_visible(spec->plan, path) ||
            mount_plan_is_under(spec->plan, MOUNT_READONLY, path) ||
            memory_strings_have(words, word))
            continue;
        if (strchr(path, ':'))
            return error_set(error, "--backend %s cannot mount %s, as it has a colon", engine->name,
                             path);
        memory_strings_add(words, word);
    }
    return true;
}

bool container_mounts_add(const struct engine *engine, const struct sandbox_spec *spec,
                          struct strings *words, struct error *error)
{
    const struct grants *grants = spec->grants;
    if (!path_within("/tmp", grants_workspace(grants)))
        memory_strings_format(words, "--tmpfs=/tmp:exec,mode=1777,size=%" PRIu64,
                              spec->plan->tmp_size);
    for (const struct mount_entry *entry = spec->plan->entries;
         entry < spec->plan->entries + spec->plan->count; entry++) {
        if (entry->kind == MOUNT_FILE && path_within(entry->path, TOOLS_FOLDER)) {
            memory_strings_format(words, "--volume=%s/files:%s:ro,Z", spec->staging, TOOLS_FOLDER);
            break;
        }
    }
    if (!add_workspace(engine, spec->plan, grants_workspace(grants), words, error))
        return false;
    return add_pid_files(engine, spec, words, error);
}
