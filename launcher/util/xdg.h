/* Where the user's things and ours are, by the XDG rules. */
#pragma once

#include "common/error.h"

struct places {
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

#define AUTO_PLACES __attribute__((cleanup(places_free)))

bool places_find(struct places *out, struct error *error);

/* Makes a folder and any missing parents, for this user alone. */
bool places_make_folder(const char *path, struct error *error);

void places_free(struct places *places);
