#include "common/library.h"

#include <dlfcn.h>
#include <string.h>

bool library_load(const char *file, const char *const *names, void *pointers, struct error *error)
{
    void *library = dlopen(file, RTLD_NOW);
    for (char *next = pointers; *names; names++) {
        const void *function = library ? dlsym(library, *names) : NULL;
        if (!function)
            return error_set(error, "cannot load a library that this needs: %s", dlerror());
        next = mempcpy(next, &function, sizeof function);
    }
    return true;
}
