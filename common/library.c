#include "common/library.h"

#include <dlfcn.h>
#include <string.h>

static bool load_failed(struct error *error)
{
    return error_set(error, "cannot load a library that this needs: %s", dlerror());
}

bool library_load(const char *file, const char *const *names, void *pointers, struct error *error)
{
    void *library = dlopen(file, RTLD_NOW);
    if (!library)
        return load_failed(error);
    for (char *next = pointers; *names; names++) {
        const void *function = dlsym(library, *names);
        if (!function)
            return load_failed(error);
        next = mempcpy(next, &function, sizeof function);
    }
    return true;
}
