#include "launcher/run/write_history.h"

#include "common/text.h"
#include "launcher/util/sha256.h"

#include <fcntl.h>

static const char FOLDER[] = "writable-v1";

static char *record_of(const struct xdg_dirs *xdg, const char *path)
{
    AUTO_FREE char *name = sha256_file_name(path);
    return memory_format("%s/%s/%s", xdg->state, FOLDER, name);
}

static bool record(const struct xdg_dirs *xdg, const char *path, struct error *error)
{
    AUTO_FREE char *file = record_of(xdg, path);
    if (access(file, F_OK) == 0)
        return true;
    AUTO_FREE char *folder = path_join(xdg->state, FOLDER);
    if (!xdg_make_folder(folder, error))
        return false;
    AUTO_CLOSE const int fd = open(file, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0)
        return error_set(error, "cannot create %s: %m", file);
    return true;
}

static bool record_inner(const struct xdg_dirs *xdg, const char *folder, const char *name,
                         struct error *error)
{
    AUTO_FREE char *path = path_join(folder, name);
    return record(xdg, path, error);
}

static bool record_grant(const struct config *config, const char *path, struct error *error)
{
    const struct xdg_dirs *xdg = &config->xdg;
    const char *repository = config->project.checkout.repository;
    if (repository && strcmp(path, repository) == 0)
        return record_inner(xdg, path, "modules", error);
    if (!record(xdg, path, error))
        return false;
    AUTO_FREE char *own_config = path_join(path, ".git/config");
    if (access(own_config, F_OK) == 0)
        return true;
    return record_inner(xdg, path, ".git", error);
}

bool write_history_record(const struct grants *grants, struct error *error)
{
    GRANTS_EACH(grant, &grants->writable) {
        if (!record_grant(grants->config, grant->path.text, error))
            return false;
    }
    return true;
}

static bool is_before(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

static bool may_be_written(const struct xdg_dirs *xdg, const char *path)
{
    struct stat file;
    const bool exists = lstat(path, &file) == 0;
    AUTO_FREE char *above = memory_string(path);
    do {
        if (strcmp(path + strlen(above), "/.git/config") == 0)
            continue;
        AUTO_FREE char *name = record_of(xdg, above);
        struct stat first_run;
        if (stat(name, &first_run) < 0)
            continue;
        /* A command can set back a file's mtime, but not its ctime. */
        if (!exists || !is_before(file.st_ctim, first_run.st_mtim))
            return true;
    } while (path_go_up(above));
    return false;
}

bool write_history_may_be_written(const struct xdg_dirs *xdg, const char *path)
{
    AUTO_PATH struct path file = {0};
    if (!path_resolve("/", path, &file, NULL))
        return true;
    for (size_t i = 0; i < file.links.count; i++) {
        if (may_be_written(xdg, file.links.items[i]))
            return true;
    }
    return may_be_written(xdg, file.text);
}

void write_history_mark_own(const struct config *config, struct host_git_config *settings)
{
    const char *repository = config->project.checkout.repository;
    AUTO_FREE char *repository_file = repository ? path_join(repository, "config") : NULL;
    AUTO_STRINGS struct strings main_files = host_git_global_files(&config->xdg);
    /* A config that a run wrote can include, or point to, the config of any other project. */
    bool trusts_repository =
        repository_file && !write_history_may_be_written(&config->xdg, repository_file);
    bool trusts_includes = true;
    for (size_t i = 0; i < settings->count; i++) {
        struct host_git_setting *setting = &settings->items[i];
        bool *trusts = setting->is_repository ? &trusts_repository : &trusts_includes;
        if (!setting->file ||
            (!setting->is_repository && memory_strings_have(&main_files, setting->file)))
            setting->is_own = true;
        else if (i > 0 && setting[-1].file && strcmp(setting[-1].file, setting->file) == 0)
            setting->is_own = *trusts && setting[-1].is_own;
        else
            setting->is_own = *trusts && !write_history_may_be_written(&config->xdg, setting->file);
        if (!setting->is_own && text_starts_with(setting->key, "include"))
            *trusts = false;
    }
}
