/*
 * Libraries that few runs need are loaded when one does. Linking OpenSSL and libidn2 made every
 * start a fifth slower.
 */
#pragma once

#include "common/error.h"

#include <stddef.h>

/* For a list of functions written as X(first) X(second): a pointer to each, and its name. */
#define LIBRARY_POINTER(name) __typeof__(name) *(name);
#define LIBRARY_NAME(name) #name,

/* Fills `pointers`, a struct of nothing else, in the order of `names`, which end with NULL. */
bool library_load(const char *file, const char *const *names, void *pointers, struct error *error);
