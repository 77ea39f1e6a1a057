#include "launcher/backend/container/program_copy.h"

#include "launcher/backend/staging.h"

#include <link.h>
#include <sys/auxv.h>

enum { MAX_PROGRAM_SIZE = 1024 * 1024 * 1024 };

struct copy_task {
    const char *folder;
    struct error *error;
};

static bool copy_file(const struct copy_task *task, const char *source, const char *name)
{
    AUTO_BUFFER struct buffer content = {0};
    if (!path_read_file(source, MAX_PROGRAM_SIZE, &content))
        return error_set(task->error, "cannot read %s: %m", source);
    if (!staging_write_public(task->folder, name, buffer_bytes(&content)))
        return error_set(task->error, "cannot copy %s to %s: %m", source, task->folder);
    return true;
}

/* The program itself and the vDSO are listed too, but with no path. */
static int copy_library(struct dl_phdr_info *library, size_t size, void *task)
{
    (void)size;
    if (!strchr(library->dlpi_name, '/'))
        return 0;
    const bool is_loader = library->dlpi_addr == getauxval(AT_BASE);
    return !copy_file(task, library->dlpi_name,
                      is_loader ? PROGRAM_COPY_LOADER : basename(library->dlpi_name));
}

bool program_copy_make(const char *folder, const char *name, struct error *error)
{
    struct copy_task task = {folder, error};
    if (!copy_file(&task, "/proc/self/exe", name))
        return false;
    return dl_iterate_phdr(copy_library, &task) == 0;
}
