#include "launcher/backend/staging.h"

#include "launcher/backend/environment.h"
#include "launcher/fs/volumes.h"
#include "launcher/tools/tools.h"

#include <ftw.h>

enum { MAX_OPEN_FOLDERS = 32 };

#define CANNOT_STAGE "cannot put the run's files in /tmp: %m"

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

char *staging_make(const struct mount_plan *plan, struct error *error)
{
    char staging[] = "/tmp/sbx-net-XXXXXX";
    if (!mkdtemp(staging)) {
        error_format(error, CANNOT_STAGE);
        return NULL;
    }
    AUTO_FREE char *files = path_join(staging, STAGING_FILES);
    if (!stage_entries(files, plan)) {
        error_format(error, CANNOT_STAGE);
        staging_remove(staging);
        return NULL;
    }
    return memory_string(staging);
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
