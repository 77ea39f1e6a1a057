#include "launcher/backend/container/inside_program.h"

#include "launcher/inside/xdg_open.h"
#include "launcher/util/path.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/sendfile.h>

#define LIBRARIES "lib"
#define INSIDE_LIBRARIES INSIDE_BIN "/" LIBRARIES

struct loaded_files {
    struct strings libraries;
    const char *loader; /* NULL if the program is static */
};

static int note_library(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct loaded_files *files = context;
    if (object->dlpi_name[0] != '/' || (uintptr_t)object->dlpi_phdr == getauxval(AT_PHDR))
        return 0;
    memory_strings_add(&files->libraries, object->dlpi_name);
    if (object->dlpi_addr == getauxval(AT_BASE))
        files->loader = basename(object->dlpi_name);
    return 0;
}

static int create_program(int folder, const char *name)
{
    return openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IXUSR);
}

/* Unlike a mount of the host's file, a copy can get a container's SELinux label. */
static bool copy_library(int folder, const char *path, const char *name)
{
    AUTO_CLOSE const int source = open(path, O_RDONLY | O_CLOEXEC);
    if (source < 0)
        return false;
    AUTO_FREE char *destination = path_join(LIBRARIES, name);
    AUTO_CLOSE const int copy = create_program(folder, destination);
    if (copy < 0)
        return false;
    for (;;) {
        const ssize_t count = sendfile(copy, source, NULL, INT_MAX);
        if (count <= 0)
            return count == 0;
    }
}

static bool write_script(int folder, const char *name, const char *loader)
{
    AUTO_CLOSE const int script = create_program(folder, name);
    if (script < 0)
        return false;
    AUTO_FREE char *start =
        loader ? memory_format(INSIDE_LIBRARIES "/%s --library-path " INSIDE_LIBRARIES, loader)
               : memory_string("");
    return dprintf(script, "#!/bin/sh\nexec %s " INSIDE_LIBRARIES "/%s \"$@\"\n", start, name) > 0;
}

static bool fill(int folder, const struct loaded_files *files, uint16_t proxy_port)
{
    const char *name = basename(INSIDE_PROGRAM);
    if (mkdirat(folder, LIBRARIES, S_IRWXU) < 0)
        return false;
    for (size_t i = 0; i < files->libraries.count; i++) {
        if (!copy_library(folder, files->libraries.items[i], basename(files->libraries.items[i])))
            return false;
    }
    if (!copy_library(folder, "/proc/self/exe", name))
        return false;
    if (symlinkat(name, folder, LIBRARIES "/" XDG_OPEN_NAME) < 0)
        return false;
    if (!write_script(folder, name, files->loader))
        return false;
    if (!write_script(folder, XDG_OPEN_NAME, files->loader))
        return false;
    AUTO_FREE char *port = memory_format("%u", proxy_port);
    return symlinkat(port, folder, basename(INSIDE_PORT_LINK)) == 0;
}

bool inside_program_stage(const char *folder, uint16_t proxy_port, struct error *error)
{
    if (mkdir(folder, S_IRWXU) < 0)
        return error_set(error, "cannot make %s: %m", folder);
    AUTO_CLOSE const int fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct loaded_files files = {0};
    dl_iterate_phdr(note_library, &files);
    const bool filled = fill(fd, &files, proxy_port);
    if (!filled)
        error_format(error, "cannot copy sbx-net to %s: %m", folder);
    memory_strings_free(&files.libraries);
    return filled;
}
