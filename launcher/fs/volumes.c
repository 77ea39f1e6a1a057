#include "launcher/fs/volumes.h"

#include "launcher/config/project_lock.h"
#include "launcher/fs/copy_merge.h"
#include "launcher/util/sha256.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

static bool is_state(const struct setting *line)
{
    return line->id == KEY_STATE;
}

/*
 * Volumes are in sbx-net's state folder, which no sandbox can see. A sandbox may see the cache
 * folder.
 */
char *volumes_shared_folder(const struct grants *grants, const struct setting *line,
                            const char *path)
{
    const struct config *config = grants->config;
    const char *profile = config->settings.profile;
    AUTO_FREE char *owner = is_state(line) ? memory_string(profile ? profile : "none")
                                           : sha256_file_name(config->project.root);
    AUTO_FREE char *name = sha256_file_name(path);
    return memory_format("%s/%s/%s/%s", grants->state.text,
                         is_state(line) ? VOLUMES_PROFILES : VOLUMES_CACHES, owner, name);
}

char *volumes_folder(const struct grants *grants, const struct setting *line, const char *path)
{
    const struct config *config = grants->config;
    AUTO_FREE char *shared = volumes_shared_folder(grants, line, path);
    if (!is_state(line) || !config->settings.strict)
        return memory_string(shared);
    AUTO_FREE char *project = sha256_file_name(config->project.root);
    return memory_format("%s.strict/%s", shared, project);
}

const char *volumes_variable(const struct grant *volume)
{
    static const struct {
        const char *folder;
        const char *variable;
    } VARIABLES[] = {{".cache", "XDG_CACHE_HOME"},
                     {".npm", "npm_config_cache"},
                     {".claude", "CLAUDE_CONFIG_DIR"},
                     {".codex", "CODEX_HOME"},
                     {".copilot", "COPILOT_HOME"}};
    for (size_t i = 0; i < COUNT_OF(VARIABLES); i++) {
        const char *moved = getenv(VARIABLES[i].variable);
        if (strcmp(basename(volume->path.text), VARIABLES[i].folder) == 0 ||
            strcmp(basename(volume->line->value), VARIABLES[i].folder) == 0 ||
            (moved && strcmp(moved, volume->line->value) == 0))
            return VARIABLES[i].variable;
    }
    return NULL;
}

int volumes_open_folder(int folder, const char *name)
{
    const struct open_how how = {.flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
                                 .resolve = RESOLVE_NO_SYMLINKS | RESOLVE_BENEATH};
    return (int)syscall(SYS_openat2, folder, name, &how, sizeof how);
}

const struct grant *volumes_state_for(const struct grants *grants, const char *file)
{
    AUTO_FREE char *folder = memory_string(file);
    path_go_up(folder);
    const struct grant *found = NULL;
    GRANTS_EACH(grant, &grants->volumes) {
        if (is_state(grant->line) && (!found || strcmp(grant->line->value, folder) == 0))
            found = grant;
    }
    return found;
}

static bool is_newer(const struct timespec *a, const struct timespec *b)
{
    return a->tv_sec != b->tv_sec ? a->tv_sec > b->tv_sec : a->tv_nsec > b->tv_nsec;
}

static bool needs_copy(const struct path *source, const char *target, bool once)
{
    struct stat present;
    if (lstat(target, &present) != 0)
        return true;
    return !once && is_newer(&source->status.st_ctim, &present.st_ctim);
}

/*
 * A login that was made or refreshed in a sandbox is only in the shared state. Under `strict`, that
 * version is taken if it is the newer one. A command wrote it, so a link there is not followed.
 */
static bool take_shared_login(const struct grants *grants, const struct grant *state,
                              const struct path *host, const char *name)
{
    AUTO_FREE char *shared = volumes_shared_folder(grants, state->line, state->path.text);
    AUTO_FREE char *source = path_join(shared, name);
    AUTO_FREE char *target = path_join(state->volume_folder, name);
    AUTO_CLOSE const int fd = open(source, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (fstat(fd, &status) < 0)
        return false;
    if (!S_ISREG(status.st_mode))
        return false;
    if (host->exists && !is_newer(&status.st_mtim, &host->status.st_mtim))
        return false;
    if (!needs_copy(&(struct path){.status = status}, target, false))
        return true;
    AUTO_BUFFER struct buffer bytes = {0};
    if (!buffer_read_file(&bytes, fd, COPY_LIST_MAX_FILE_SIZE))
        return false;
    return path_replace_file(state->volume_folder, name, buffer_bytes(&bytes));
}

static bool copy_to_state(const struct grants *grants, const struct setting *line,
                          struct error *error)
{
    const struct grant *state = volumes_state_for(grants, line->value);
    if (!state && line->layer == LAYER_OPTION)
        return settings_refuse(line, &(struct error){"there is no --state to copy it to"}, error);
    AUTO_PATH struct path source = {0};
    if (!grants_resolve_path(grants, line->key->name, line->value, &source, error))
        return false;
    const struct grant *hidden_by = grants_find_containing(&grants->hide, source.text);
    if (!state || (hidden_by && hidden_by->line->layer != LAYER_DEFAULT))
        return true;
    if (grants_skip_for_strict(grants, line, &source))
        return true;
    const char *name = basename(line->value);
    if (grants->config->settings.strict && line->id == KEY_COPY_ONCE) {
        if (take_shared_login(grants, state, &source, name))
            return true;
    }
    if (!source.exists)
        return true;
    if (line->id == KEY_COPY_MERGE)
        return copy_merge_file(grants->config, source.text, state->volume_folder, name, error);
    AUTO_FREE char *target = path_join(state->volume_folder, name);
    /* The proxy refuses a login made under `strict`, so a new one must come from outside. */
    if (!needs_copy(&source, target, line->id == KEY_COPY_ONCE && !grants->config->settings.strict))
        return true;
    AUTO_BUFFER struct buffer bytes = {0};
    if (!path_read_file(source.text, COPY_LIST_MAX_FILE_SIZE, &bytes))
        return error_set(error, "cannot copy %s to %s: %m", line->value, state->volume_folder);
    if (!path_replace_file(state->volume_folder, name, buffer_bytes(&bytes)))
        return error_set(error, "cannot copy %s to %s: %m", line->value, state->volume_folder);
    return true;
}

bool volumes_prepare(const struct grants *grants, struct error *error)
{
    const struct settings *settings = &grants->config->settings;
    if (!project_lock_share(&grants->config->xdg, grants->config->project.root, error))
        return false;
    GRANTS_EACH(grant, &grants->volumes) {
        if (!xdg_make_folder(grant->volume_folder, error))
            return false;
        if (grant->line->id != KEY_CACHE) /* A command may have closed the folder. */
            chmod(grant->volume_folder, S_IRWXU);
    }
    static const enum key_id FILE_KEYS[] = {KEY_COPY, KEY_COPY_ONCE, KEY_COPY_MERGE};
    for (size_t i = 0; i < COUNT_OF(FILE_KEYS); i++) {
        SETTINGS_EACH(line, settings, FILE_KEYS[i]) {
            if (!copy_to_state(grants, line, error))
                return false;
        }
    }
    return true;
}
