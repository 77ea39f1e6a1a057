#include "launcher/trace/files.h"

#include "launcher/inside/protocol.h"
#include "launcher/trace/inner_path.h"
#include "launcher/trace/mask.h"

#include <search.h>

/* Most calls read a file that is there. A mask is there too, but has no permissions. */
static bool is_plainly_readable(int root, const char *path)
{
    AUTO_CLOSE const int file = inner_path_open(root, path, 0);
    struct stat status;
    if (fstat(file, &status) < 0)
        return false;
    return (status.st_mode & ACCESSPERMS) != 0;
}

static bool is_hidden(const struct mount_plan *plan, const struct inner_path *path)
{
    if (mount_plan_is_under(plan, MOUNT_MASK, path->text))
        return true;
    const enum mount_kind base = mount_plan_base_of(plan, path->text)->kind;
    return !path->exists && (base == MOUNT_ABSENT || base == MOUNT_EMPTY);
}

static bool is_read_only(const struct mount_plan *plan, const char *path)
{
    if (mount_plan_is_under(plan, MOUNT_READONLY, path))
        return true;
    const enum mount_kind base = mount_plan_base_of(plan, path)->kind;
    return base == MOUNT_READ || base == MOUNT_MIRROR || base == MOUNT_EMPTY || base == MOUNT_FILE;
}

/* Such a call fails outside too, as when `mkdir -p` tries each folder above its target. */
static bool fails_anyway(const struct inner_path *path, enum file_use use)
{
    if (path->exists)
        return use == FILE_MAKE;
    return use == FILE_MODIFY || use == FILE_REMOVE || !path->has_parent;
}

/*
 * Python tries to save its bytecode beside each module, and does as well without. A search of PATH
 * tries our own folder of programs, which the host does not have.
 */
static bool is_noise(const char *path, enum file_use use)
{
    if (use == FILE_READ)
        return path_within(path, INSIDE_BIN);
    return strstr(path, "/__pycache__") != NULL;
}

static bool is_refused(const struct mount_plan *plan, const struct inner_path *path,
                       enum file_use use)
{
    if (is_noise(path->text, use))
        return false;
    if (is_hidden(plan, path))
        return true;
    return use != FILE_READ && !fails_anyway(path, use) && is_read_only(plan, path->text);
}

static int compare_refusals(const void *left, const void *right)
{
    const struct file_refusal *a = left;
    const struct file_refusal *b = right;
    if ((a->use == FILE_READ) != (b->use == FILE_READ))
        return a->use == FILE_READ ? -1 : 1;
    return strcmp(a->path, b->path);
}

static void add_refusal(struct files *files, const struct tracee *tracee,
                        const struct file_refusal *refusal)
{
    if (tfind(refusal, &files->known, compare_refusals))
        return;
    if (files->count == FILES_MAX_REFUSALS) {
        if (files->unlogged++ == 0)
            audit_limit(files->audit, "trace-files", 1);
        return;
    }
    struct tracee_process process;
    const bool has_name = tracee_describe(tracee, &process);
    if (!tracee_is_waiting(tracee))
        return;
    if (!files->refusals)
        files->refusals = memory_zeroed(FILES_MAX_REFUSALS * sizeof *files->refusals);
    struct file_refusal *kept = &files->refusals[files->count++];
    *kept = *refusal;
    kept->path = memory_string(refusal->path);
    memory_checked(tsearch(kept, &files->known, compare_refusals));

    AUTO_FREE char *path = mask_values(files->secrets, refusal->path);
    const struct audit_file record = {.path = path,
                                      .access = refusal->use == FILE_READ ? "read" : "write",
                                      .reason = refusal->is_hidden ? "hidden" : "read-only",
                                      .program = has_name ? process.name : NULL};
    audit_file(files->audit, &record);
}

void files_check(struct files *files, const struct tracee *tracee, int root, const char *path,
                 enum file_use use)
{
    if (use == FILE_READ && is_plainly_readable(root, path))
        return;
    const bool follows_link = use == FILE_READ || use == FILE_MODIFY || use == FILE_WRITE;
    struct inner_path inner;
    if (!inner_path_resolve(root, path, follows_link, &inner))
        return;
    if (is_refused(files->plan, &inner, use))
        add_refusal(files, tracee,
                    &(struct file_refusal){inner.text, use, is_hidden(files->plan, &inner)});
    free(inner.text);
}
