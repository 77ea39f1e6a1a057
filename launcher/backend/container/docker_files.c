#include "launcher/backend/container/docker_files.h"

#include "launcher/backend/container/docker_router.h"
#include "launcher/backend/container/init_program.h"
#include "launcher/backend/staging.h"

#include <dirent.h>
#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>

enum { LOCK_WAIT_MS = 10000, MAX_PROGRAM_SIZE = 1024 * 1024 * 1024, PUBLIC_MODE = 0755 };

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

/* The router is root with no capability to override a mode, so it gets the rights of others. */
static bool make_public_folder(const char *path)
{
    if (mkdir(path, PUBLIC_MODE) < 0)
        return false;
    return chmod(path, PUBLIC_MODE) == 0;
}

static bool make_folders(const char *parent, const struct docker_files *files)
{
    AUTO_CLOSE const int parent_lock = path_lock_folder(parent, LOCK_WAIT_MS);
    if (parent_lock < 0)
        return false;
    remove_stale(parent);
    if (mkdir(files->folder, S_IRWXU) < 0)
        return false;
    /* This lock lasts until the process ends. */
    if (path_lock_folder(files->folder, LOCK_WAIT_MS) < 0)
        return false;
    if (!make_public_folder(files->router))
        return false;
    return make_public_folder(files->init);
}

static bool write_public_file(const char *folder, const char *name, struct reader content)
{
    if (!path_replace_file(folder, name, content))
        return false;
    AUTO_FREE char *path = path_join(folder, name);
    return chmod(path, PUBLIC_MODE) == 0;
}

struct copy_task {
    const char *folder;
    struct error *error;
};

static bool copy_file(const struct copy_task *task, const char *source, const char *name)
{
    AUTO_BUFFER struct buffer content = {0};
    if (!path_read_file(source, MAX_PROGRAM_SIZE, &content))
        return error_set(task->error, "cannot read %s: %m", source);
    if (!write_public_file(task->folder, name, buffer_bytes(&content)))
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
                      is_loader ? DOCKER_FILES_LOADER : basename(library->dlpi_name));
}

/* The router's image is empty, so it brings the libraries that this process has loaded. */
static bool copy_router(const char *folder, struct error *error)
{
    struct copy_task task = {folder, error};
    if (!copy_file(&task, "/proc/self/exe", DOCKER_ROUTER_NAME))
        return false;
    return dl_iterate_phdr(copy_library, &task) == 0;
}

/* Docker adds no account for a numeric user, and ssh, Node and others fail without one. */
static bool write_accounts(const char *folder, const struct xdg_dirs *xdg, bool is_rootless)
{
    const uid_t uid = is_rootless ? 0 : geteuid();
    const gid_t gid = is_rootless ? 0 : getegid();
    const char *name = uid == 0 ? "root" : xdg->user;
    if (!*name || strpbrk(name, ":\n"))
        name = "user";
    AUTO_FREE char *passwd = memory_format(
        "%s:x:%u:%u::%s:/bin/sh\n%snobody:x:65534:65534::/nonexistent:/bin/false\n", name, uid, gid,
        strpbrk(xdg->home, ":\n") ? "/" : xdg->home, uid ? "root:x:0:0::/root:/bin/sh\n" : "");
    AUTO_FREE char *group = memory_format("root:x:0:\n%s:x:%u:\nnogroup:x:65534:\n", name, gid);
    if (!write_public_file(folder, "passwd", reader_of(passwd)))
        return false;
    return write_public_file(folder, "group", reader_of(group));
}

static bool write_init_files(const struct docker_files *files, const struct xdg_dirs *xdg,
                             const struct docker_daemon *daemon)
{
    if (!write_public_file(files->init, DOCKER_FILES_INIT, init_program_bytes()))
        return false;
    return write_accounts(files->init, xdg, daemon->users == DOCKER_ROOTLESS);
}

bool docker_files_make(const struct sandbox_spec *spec, const struct docker_daemon *daemon,
                       struct docker_files *out, struct error *error)
{
    AUTO_FREE char *parent = path_join(spec->grants->state.text, "docker");
    out->folder = path_join(parent, spec->run);
    out->router = path_join(out->folder, "router");
    out->init = path_join(out->folder, "init");
    if (!xdg_make_folder(parent, error))
        return false;
    if (!make_folders(parent, out))
        return error_set(error, "cannot make %s: %m", out->folder);
    if (!write_init_files(out, &spec->grants->config->xdg, daemon))
        return error_set(error, "cannot write in %s: %m", out->init);
    return copy_router(out->router, error);
}

void docker_files_remove(const struct docker_files *files)
{
    staging_remove(files->folder);
}
