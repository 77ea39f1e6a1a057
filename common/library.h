/*
 * Loads libraries on demand, because few runs need them. Linking OpenSSL and libidn2 made every
 * start a fifth slower.
 */
#pragma once

#include "common/error.h"

#include <stddef.h>

/*
 * Given a list of functions written as X(first) X(second), these macros make a pointer to each
 * function, and a list of the names.
 */
#define LIBRARY_POINTER(name) __typeof__(name) *(name);
#define LIBRARY_NAME(name) #name,

/*
 * Fills `pointers`, a struct of only function pointers, in the order of `names`, which ends with
 * NULL.
 */
bool library_load(const char *file, const char *const *names, void *pointers, struct error *error);
