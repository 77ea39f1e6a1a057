#include "launcher/fs/volumes.h"

#include "launcher/config/project_lock.h"
#include "launcher/util/sha256.h"

enum { MAX_COPY = 64 * 1024 * 1024 };

static bool is_state(const struct setting *line)
{
    return line->id == KEY_STATE;
}

/*
 * Volumes are in sbx-net's state folder, which no sandbox can see. A sandbox may see the cache
 * folder.
 */
char *volumes_folder(const struct config *config, const struct setting *line, const char *path)
{
    const char *profile = config->settings.profile;
    AUTO_FREE char *owner = is_state(line) ? memory_string(profile ? profile : "none")
                                           : sha256_file_name(config->project.root);
    AUTO_FREE char *name = sha256_file_name(path);
    AUTO_PATH struct path base = {0};
    path_resolve("/", config->xdg.state, &base, NULL);
    return memory_format("%s/%s/%s/%s", base.text,
                         is_state(line) ? VOLUMES_PROFILES : VOLUMES_CACHES, owner, name);
}

/*
 * Returns the state volume that is mounted at the file's folder, or else the first, or else NULL.
 */
static const struct grant *state_for(const struct grants *grants, const char *file)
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

static bool copy_to_state(const struct grants *grants, const struct setting *line, bool once,
                          struct error *error)
{
    const struct grant *state = state_for(grants, line->value);
    if (!state && line->layer == LAYER_OPTION)
        return settings_refuse(line, &(struct error){"there is no --state to copy it to"}, error);
    AUTO_PATH struct path source = {0};
    if (!grants_resolve_path(grants, line->key->name, line->value, &source, error))
        return false;
    const struct grant *hidden_by = grants_find_containing(&grants->hide, source.text);
    if (!state || !source.exists || (hidden_by && hidden_by->line->layer != LAYER_DEFAULT))
        return true;
    chmod(state->volume_folder, S_IRWXU);
    const char *name = basename(line->value);
    AUTO_FREE char *target = path_join(state->volume_folder, name);
    if (!needs_copy(&source, target, once))
        return true;
    AUTO_BUFFER struct buffer bytes = {0};
    if (!path_read_file(source.text, MAX_COPY, &bytes))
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
    }
    SETTINGS_EACH(line, settings, KEY_COPY) {
        if (!copy_to_state(grants, line, false, error))
            return false;
    }
    SETTINGS_EACH(line, settings, KEY_COPY_ONCE) {
        if (!copy_to_state(grants, line, true, error))
            return false;
    }
    return true;
}
