#include "launcher/snapshot/restore.h"

#include "common/clock.h"
#include "launcher/util/fd.h"

#include <fcntl.h>
#include <limits.h>

enum { MAX_ASIDE_NAMES = 1000, MAX_ASIDE_STEM = NAME_MAX - 16 };

struct restore {
    struct store *store;
    const struct restore_request *request;
    struct strings *moved_aside;
    char *folder_path; /* the folder of the last step stays open, as the next often shares it */
    int folder;
    struct error *error;
};

typedef bool restore_action(struct restore *restore, const struct difference *step,
                            const char *name);

static bool fail(const struct restore *restore, const char *action, const struct difference *step)
{
    return error_set(restore->error, "cannot %s %.1500s: %m", action, step->path);
}

static void close_folder(struct restore *restore)
{
    memory_auto_close(&restore->folder);
    free(restore->folder_path);
    restore->folder = -1;
    restore->folder_path = NULL;
}

/* A path may be longer than the kernel takes at once. */
static int open_folder(const struct snapshot_run *run, const char *path)
{
    const int flags = O_PATH | O_DIRECTORY;
    const char *root = path_within(path, run->workspace) ? run->workspace : run->repository;
    if (!*root || !path_within(path, root))
        return fd_open_without_links(AT_FDCWD, path, flags);
    int folder = fd_open_without_links(AT_FDCWD, root, flags);
    AUTO_FREE char *names = memory_string(path + strlen(root));
    char *rest = NULL;
    for (const char *name = strtok_r(names, "/", &rest); name && folder >= 0;
         name = strtok_r(NULL, "/", &rest)) {
        AUTO_CLOSE const int parent = folder;
        folder = fd_open_in_mount(parent, name, flags);
    }
    return folder;
}

static bool take_step(struct restore *restore, const struct difference *step,
                      restore_action *action)
{
    AUTO_FREE char *path = memory_string(step->path);
    path_go_up(path);
    if (!restore->folder_path || strcmp(path, restore->folder_path) != 0) {
        close_folder(restore);
        restore->folder = open_folder(restore->request->run, path);
        restore->folder_path = memory_string(path);
    }
    if (restore->folder < 0)
        return fail(restore, "open the folder of", step);
    return action(restore, step, basename(step->path));
}

static int64_t milliseconds(struct timespec time)
{
    return (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

/* Removing one name of a hard link changes the ctime of the others, so the mtime counts too. */
static bool check_not_written(const struct restore *restore, const struct difference *step,
                              const char *name, bool is_expected)
{
    struct stat status;
    if (fstatat(restore->folder, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return true;
    const int64_t since = restore->request->snapshot_ms;
    const bool is_recent =
        status.st_mtim.tv_sec >= since / 1000 && status.st_mtim.tv_sec <= time(NULL);
    const bool is_written =
        is_recent && milliseconds(status.st_mtim) > since && milliseconds(status.st_ctim) > since;
    if (is_expected && !is_written)
        return true;
    return error_set(restore->error, "%.1500s was written just now", step->path);
}

static bool move_aside(struct restore *restore, const struct difference *step, const char *name)
{
    for (int number = 1; number <= MAX_ASIDE_NAMES; number++) {
        /* A precision of 0 prints nothing for 0, so the first name has no number. */
        AUTO_FREE char *aside =
            memory_format("%.*s.unsaved%.0d", MAX_ASIDE_STEM, name, number > 1 ? number : 0);
        struct stat status;
        if (fstatat(restore->folder, aside, &status, AT_SYMLINK_NOFOLLOW) == 0)
            continue;
        if (renameat(restore->folder, name, restore->folder, aside) < 0)
            break;
        AUTO_FREE char *path = path_join(restore->folder_path, aside);
        memory_strings_add(restore->moved_aside, path);
        return true;
    }
    return fail(restore, "move aside", step);
}

static bool is_removal(const struct difference *step)
{
    return step->has_old && (!step->has_new || step->old.kind == TREE_SKIPPED ||
                             tree_is_folder(&step->old) != tree_is_folder(&step->new));
}

static bool remove_entry(struct restore *restore, const struct difference *step, const char *name)
{
    if (step->old.kind == TREE_SKIPPED)
        return move_aside(restore, step, name);
    const bool is_folder = tree_is_folder(&step->old);
    if (!is_folder && !check_not_written(restore, step, name, true))
        return false;
    if (unlinkat(restore->folder, name, is_folder ? AT_REMOVEDIR : 0) == 0 || errno == ENOENT)
        return true;
    if (errno != ENOTEMPTY && errno != EEXIST)
        return fail(restore, "remove", step);
    return step->has_new ? move_aside(restore, step, name) : true;
}

static bool make_file(struct restore *restore, const struct difference *step, const char *name)
{
    AUTO_CLOSE const int file =
        openat(restore->folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return fail(restore, "write", step);
    if (!objects_write_file(restore->store, &step->new.id, file, restore->error)) {
        error_prefix(restore->error, "cannot write %.1000s: ", step->path);
        return false;
    }
    if (fchmod(file, step->new.mode) < 0)
        return fail(restore, "set the mode of", step);
    return true;
}

static bool make_link(struct restore *restore, const struct difference *step, const char *name)
{
    AUTO_BUFFER struct buffer target = {0};
    if (!objects_read(restore->store, &step->new.id, PATH_MAX, &target, restore->error))
        return false;
    buffer_add(&target, "", 1);
    if (symlinkat(target.memory, restore->folder, name) < 0)
        return fail(restore, "write", step);
    return true;
}

static bool make_entry(struct restore *restore, const struct difference *step, const char *name)
{
    if (step->new.kind == TREE_FILE)
        return make_file(restore, step, name);
    if (step->new.kind == TREE_LINK)
        return make_link(restore, step, name);
    if (mkfifoat(restore->folder, name, step->new.mode) < 0)
        return fail(restore, "write", step);
    return true;
}

static bool replace_entry(struct restore *restore, const struct difference *step, const char *name)
{
    const char *temporary = restore->request->temporary_name;
    if (!make_entry(restore, step, temporary))
        return false;
    if (!check_not_written(restore, step, name, step->has_old && !is_removal(step)))
        return false;
    if (renameat(restore->folder, temporary, restore->folder, name) < 0)
        return fail(restore, "write", step);
    return true;
}

/* A folder stays writable until all that is in it has been written. */
static bool write_entry(struct restore *restore, const struct difference *step, const char *name)
{
    if (tree_is_folder(&step->new)) {
        if (mkdirat(restore->folder, name, step->new.mode | S_IRWXU) < 0 && errno != EEXIST)
            return fail(restore, "make the folder", step);
        return true;
    }
    const char *temporary = restore->request->temporary_name;
    unlinkat(restore->folder, temporary, 0);
    if (replace_entry(restore, step, name))
        return true;
    unlinkat(restore->folder, temporary, 0);
    return false;
}

static bool set_folder_mode(struct restore *restore, const struct difference *step,
                            const char *name)
{
    AUTO_CLOSE const int folder =
        fd_open_without_links(restore->folder, name, O_RDONLY | O_DIRECTORY);
    if (folder < 0)
        return fail(restore, "open", step);
    if (fchmod(folder, step->new.mode) < 0)
        return fail(restore, "set the mode of", step);
    return true;
}

static bool remove_all(struct restore *restore, const struct differences *steps)
{
    for (size_t i = 0; i < steps->count; i++) {
        if (!is_removal(&steps->items[i]))
            continue;
        if (!take_step(restore, &steps->items[i], remove_entry))
            return false;
    }
    close_folder(restore);
    return true;
}

static bool write_all(struct restore *restore, const struct differences *steps)
{
    for (size_t i = steps->count; i > 0; i--) {
        if (!steps->items[i - 1].has_new)
            continue;
        if (!take_step(restore, &steps->items[i - 1], write_entry))
            return false;
    }
    return true;
}

static bool set_folder_modes(struct restore *restore, const struct differences *steps)
{
    for (size_t i = 0; i < steps->count; i++) {
        if (!steps->items[i].has_new || !tree_is_folder(&steps->items[i].new))
            continue;
        if (!take_step(restore, &steps->items[i], set_folder_mode))
            return false;
    }
    return true;
}

static bool take_steps(struct restore *restore, const struct differences *steps)
{
    if (!remove_all(restore, steps))
        return false;
    if (!write_all(restore, steps))
        return false;
    return set_folder_modes(restore, steps);
}

bool restore_plan(struct store *store, const struct restore_request *request,
                  const struct plan *plan, struct strings *moved_aside, struct error *error)
{
    struct restore restore = {store, request, moved_aside, NULL, -1, error};
    const mode_t mask = umask(0);
    bool succeeded = take_steps(&restore, &plan->first_steps);
    if (succeeded)
        succeeded = take_steps(&restore, &plan->steps);
    umask(mask);
    close_folder(&restore);
    return succeeded;
}
