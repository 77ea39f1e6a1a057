#include "launcher/backend/staging.h"

#include "launcher/backend/environment.h"
#include "launcher/fs/volumes.h"
#include "launcher/tools/tools.h"

#include <dirent.h>
#include <ftw.h>

enum { MAX_OPEN_FOLDERS = 32, LOCK_WAIT_MS = 10000 };

#define CANNOT_STAGE "cannot put the run's files in %s: %m"

static bool stage_entry(const char *files, const struct mount_entry *entry)
{
    AUTO_FREE char *path = path_join(files, entry->path + strlen(TOOLS_FOLDER "/"));
    if (entry->kind == MOUNT_SOCKET)
        return symlink(entry->text, path) == 0;
    path_go_up(path);
    if (!xdg_make_folder(path, NULL))
        return false;
    return path_replace_file(path, basename(entry->path), mount_plan_content(entry));
}

static bool stage_entries(const char *files, const struct mount_plan *plan)
{
    if (mkdir(files, S_IRWXU) < 0)
        return false;
    for (size_t i = 0; i < plan->count; i++) {
        const struct mount_entry *entry = &plan->entries[i];
        if (entry->kind != MOUNT_FILE && entry->kind != MOUNT_SOCKET)
            continue;
        if (!path_within(entry->path, TOOLS_FOLDER))
            continue;
        if (!stage_entry(files, entry))
            return false;
    }
    return true;
}

/* A live run holds a lock on its folder. */
static void remove_stale(const char *parent)
{
    DIR *listing = opendir(parent);
    if (!listing)
        return;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        if (entry->d_name[0] == '.')
            continue;
        AUTO_FREE char *folder = path_join(parent, entry->d_name);
        AUTO_CLOSE const int lock = path_lock_folder(folder, 1);
        if (lock >= 0)
            staging_remove(folder);
    }
    closedir(listing);
}

/* Nothing else empties the state folder, so what a crash of the machine left there is removed. */
static bool make_locked_folder(const char *parent, char *template)
{
    if (!xdg_make_folder(parent, NULL))
        return false;
    AUTO_CLOSE const int parent_lock = path_lock_folder(parent, LOCK_WAIT_MS);
    if (parent_lock < 0)
        return false;
    remove_stale(parent);
    if (!mkdtemp(template))
        return false;
    /* This lock lasts until the process ends. */
    return path_lock_folder(template, LOCK_WAIT_MS) >= 0;
}

/* A container runs programs from its folder, which /tmp may forbid, and no run can write there. */
char *staging_make(const struct grants *grants, const struct mount_plan *plan, struct error *error)
{
    const bool is_container = settings_use_container(&grants->config->settings);
    AUTO_FREE char *parent =
        is_container ? path_join(grants->state.text, "containers") : memory_string("/tmp");
    AUTO_FREE char *staging = path_join(parent, "sbx-net-XXXXXX");
    const bool made = is_container ? make_locked_folder(parent, staging) : mkdtemp(staging) != NULL;
    if (!made) {
        error_format(error, CANNOT_STAGE, parent);
        return NULL;
    }
    AUTO_FREE char *files = path_join(staging, STAGING_FILES);
    if (!stage_entries(files, plan)) {
        error_format(error, CANNOT_STAGE, parent);
        staging_remove(staging);
        return NULL;
    }
    return memory_string(staging);
}

bool staging_write_public(const char *folder, const char *name, struct reader content)
{
    if (!path_replace_file(folder, name, content))
        return false;
    AUTO_FREE char *path = path_join(folder, name);
    return chmod(path, STAGING_PUBLIC_MODE) == 0;
}

void staging_redirect(const char *staging, const struct grants *grants, struct strings *environment)
{
    AUTO_FREE char *files = path_join(staging, STAGING_FILES);
    for (size_t i = 0; i < environment->count; i++) {
        char *variable = memory_replaced(environment->items[i], TOOLS_FOLDER, files);
        free(environment->items[i]);
        environment->items[i] = variable;
    }
    environment_set(environment, "TMPDIR", staging);
    GRANTS_EACH(grant, &grants->volumes) {
        const char *variable = volumes_variable(grant);
        if (variable)
            environment_set(environment, variable, grant->volume_folder);
    }
}

static int remove_path(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    (void)status;
    (void)kind;
    (void)position;
    remove(path);
    return 0;
}

void staging_remove(const char *staging)
{
    if (staging)
        nftw(staging, remove_path, MAX_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
