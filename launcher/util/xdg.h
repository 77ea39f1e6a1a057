/* The user's folders and sbx-net's own, following the XDG Base Directory Specification. */
#pragma once

#include "common/error.h"

struct xdg_dirs {
    char *user;
    char *home;
    char *account_home; /* from the user database, if different from `home`; else NULL */
    char *config_home;
    char *data_home;
    char *runtime;
    char *config; /* this path and the following ones are sbx-net's own */
    char *state;
    char *logs;
    char *allowlist;
};

#define AUTO_XDG __attribute__((cleanup(xdg_free)))

/* Computes the paths, and creates nothing. Fails unless the home folder is an absolute path. */
bool xdg_find(struct xdg_dirs *out, struct error *error);

/* Makes a folder and any missing parents, with mode 0700. */
bool xdg_make_folder(const char *path, struct error *error);

void xdg_free(struct xdg_dirs *xdg);
