/* Puts protected files back, and saves whatever is in their place. */
#pragma once

#include "launcher/review/protect_record.h"

struct protect_restorer {
    const struct protect_record *record;
    const char *parent; /* the run's folder for saved files, which need not exist */
    char *folder;       /* our own folder in `parent`, once something is saved */
};

/*
 * Clears a path. Unless the path is missing or an empty folder, `saved` becomes the place where its
 * file or folder is now, for the caller to free.
 */
bool protect_restore_clear(struct protect_restorer *restorer, const char *path, char **saved,
                           struct error *error);

/* Makes a recorded file again at its cleared path, or gives a recorded folder its mode. */
bool protect_restore_file(struct protect_restorer *restorer, const struct protect_file *file,
                          struct error *error);

/* Removes the folders around a cleared file that are empty, protected, and were not recorded. */
void protect_restore_prune(const struct protect_record *record, const struct protect_file *cleared);
