/* Sends stdout through $PAGER or less. The pager is never a program that a run could write. */
#pragma once

#include "launcher/snapshot/selection.h"

struct pager {
    pid_t pid;    /* 0 if there is no pager */
    int terminal; /* what stdout was before */
};

/* If there is no pager, or it is refused, stdout stays as it is. */
struct pager pager_start(const struct config *config, const struct snapshot_run *run);

/* Ends the pager's input, waits until the user quits it, and restores stdout. */
void pager_finish(const struct pager *pager);
