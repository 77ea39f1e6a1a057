#include "launcher/backend/container/docker_files.h"

#include "launcher/backend/container/accounts.h"
#include "launcher/backend/container/docker_router.h"
#include "launcher/backend/container/init_program.h"
#include "launcher/backend/container/program_copy.h"
#include "launcher/backend/staging.h"

/* The router is root with no capability to override a mode, so it gets the rights of others. */
static bool make_public_folder(const char *path)
{
    if (mkdir(path, STAGING_PUBLIC_MODE) < 0)
        return false;
    return chmod(path, STAGING_PUBLIC_MODE) == 0;
}

static bool make_folders(const struct docker_files *files)
{
    if (mkdir(files->folder, S_IRWXU) < 0)
        return false;
    if (!make_public_folder(files->router))
        return false;
    return make_public_folder(files->init);
}

static bool write_init_files(const struct docker_files *files, const struct xdg_dirs *xdg,
                             const struct docker_daemon *daemon)
{
    if (!staging_write_public(files->init, DOCKER_FILES_INIT, init_program_bytes()))
        return false;
    return accounts_write(files->init, xdg, daemon->users == DOCKER_ROOTLESS);
}

bool docker_files_make(const struct sandbox_spec *spec, const struct docker_daemon *daemon,
                       struct docker_files *out, struct error *error)
{
    out->folder = path_join(spec->staging, "docker");
    out->router = path_join(out->folder, "router");
    out->init = path_join(out->folder, "init");
    if (!make_folders(out))
        return error_set(error, "cannot make %s: %m", out->folder);
    if (!write_init_files(out, &spec->grants->config->xdg, daemon))
        return error_set(error, "cannot write in %s: %m", out->init);
    return program_copy_make(out->router, DOCKER_ROUTER_NAME, error);
}
