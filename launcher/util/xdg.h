/* Where the user's things and ours are, by the XDG rules. */
#pragma once

#include "common/error.h"

struct xdg_dirs {
    char *user;
    char *home;
    char *account_home; /* from the user database, if that differs; else NULL */
    char *config_home;
    char *data_home;
    char *runtime;
    char *config; /* ours, as are the rest */
    char *state;
    char *logs;
    char *allowlist;
};

#define AUTO_XDG __attribute__((cleanup(xdg_free)))

bool xdg_find(struct xdg_dirs *out, struct error *error);

/* Makes a folder and any missing parents, for this user alone. */
bool xdg_make_folder(const char *path, struct error *error);

void xdg_free(struct xdg_dirs *xdg);
