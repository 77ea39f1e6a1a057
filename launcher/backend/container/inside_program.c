#include "launcher/backend/container/inside_program.h"

#include "launcher/backend/container/program_copy.h"
#include "launcher/backend/staging.h"
#include "launcher/inside/xdg_open.h"

#define LIBRARIES "lib"
#define INSIDE_LIBRARIES INSIDE_BIN "/" LIBRARIES

static bool write_script(const char *folder, const char *name)
{
    AUTO_FREE char *text =
        memory_format("#!/bin/sh\nexec " INSIDE_LIBRARIES "/" PROGRAM_COPY_LOADER
                      " --library-path " INSIDE_LIBRARIES " " INSIDE_LIBRARIES "/%s \"$@\"\n",
                      name);
    return staging_write_public(folder, name, reader_of(text));
}

static bool make_link(const char *folder, const char *name, const char *target)
{
    AUTO_FREE char *path = path_join(folder, name);
    return symlink(target, path) == 0;
}

static bool write_commands(const char *folder, uint16_t proxy_port)
{
    if (!write_script(folder, basename(INSIDE_PROGRAM)))
        return false;
    if (!make_link(folder, LIBRARIES "/" XDG_OPEN_NAME, basename(INSIDE_PROGRAM)))
        return false;
    if (!write_script(folder, XDG_OPEN_NAME))
        return false;
    AUTO_FREE char *port = memory_format("%u", proxy_port);
    return make_link(folder, basename(INSIDE_PORT_LINK), port);
}

bool inside_program_stage(const char *folder, uint16_t proxy_port, struct error *error)
{
    AUTO_FREE char *libraries = path_join(folder, LIBRARIES);
    if (!xdg_make_folder(libraries, error))
        return false;
    if (!program_copy_make(libraries, basename(INSIDE_PROGRAM), error))
        return false;
    if (!write_commands(folder, proxy_port))
        return error_set(error, "cannot write in %s: %m", folder);
    return true;
}
