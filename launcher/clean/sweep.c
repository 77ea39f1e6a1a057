#include "launcher/clean/sweep.h"

#include "launcher/clean/in_use.h"
#include "launcher/config/project_lock.h"
#include "launcher/log/logdir.h"
#include "launcher/snapshot/prune.h"

#include <sys/param.h>
#include <time.h>

enum { STORE_WAIT_MS = 2000 };

struct sweep {
    const struct xdg_dirs *xdg;
    const struct sweep_choice *choice;
    struct in_use in_use;
    bool is_dry_run;
};

static bool names_kinds(const struct sweep_choice *choice)
{
    return memchr(choice->kinds, true, sizeof choice->kinds) != NULL;
}

static bool is_missing(const struct owner *owner)
{
    return owner->state != OWNER_PRESENT && owner->state != OWNER_UNKNOWN;
}

static bool is_named(const struct sweep_choice *choice, const struct owner *owner)
{
    if (!owner)
        return false;
    if ((choice->gone && owner->state == OWNER_GONE) || (choice->missing && is_missing(owner)))
        return true;
    return owner->root && memory_strings_have(&choice->roots, owner->root);
}

/* Tells whether all of an item is to go, as opposed to none or only its expired snapshots. */
static bool takes_whole(const struct sweep_choice *choice, const struct item *item)
{
    const struct owner *owner = item->owner;
    if (names_kinds(choice))
        return choice->kinds[item->kind];
    if (item->kind != ITEM_CACHES && item->kind != ITEM_SNAPSHOTS && item->kind != ITEM_GIT_COPIES)
        return false;
    if (owner && is_missing(owner))
        return owner->state == OWNER_GONE || is_named(choice, owner);
    return item->kind == ITEM_CACHES;
}

static bool is_old_enough(const struct sweep_choice *choice, const struct item *item)
{
    return choice->age_ms == 0 || 1000 * time(NULL) - item->usage.newest_ms >= choice->age_ms;
}

static bool is_chosen(const struct sweep_choice *choice, const struct item *item)
{
    if (item->kind == ITEM_OTHER)
        return false;
    if (item->is_leftover)
        return true;
    const bool names_projects = choice->gone || choice->missing || choice->roots.count > 0;
    if (names_projects && !is_named(choice, item->owner))
        return false;
    if (item->kind != ITEM_SNAPSHOTS)
        return takes_whole(choice, item) && is_old_enough(choice, item);
    return takes_whole(choice, item) || (!names_kinds(choice) && !is_missing(item->owner));
}

static char *leftover_path(const struct item *item)
{
    const char *name = basename(item->path);
    return memory_format("%.*s" INVENTORY_LEFTOVER_PREFIX "%d-%.128s", (int)(name - item->path),
                         item->path, getpid(), name);
}

/* The lock is held only for the rename, so a run that starts does not wait for the removal. */
static enum item_outcome set_aside(const struct sweep *sweep, const struct item *item,
                                   const char *leftover, struct error *error)
{
    const bool needs_lock = !item->run;
    AUTO_CLOSE const int lock =
        needs_lock ? project_lock_take(sweep->xdg, item->owner ? item->owner->name : NULL) : -1;
    /* If the lock file cannot be made, as on a full disk, no run can have locked it. */
    if (needs_lock && lock < 0 && errno == EAGAIN)
        return OUTCOME_IN_USE;
    if (rename(item->path, leftover) == 0)
        return OUTCOME_FREE;
    if (errno == ENOENT) /* Another `clean` has removed the item. */
        return OUTCOME_KEEP;
    if (errno == ENOSPC || errno == EDQUOT) /* A longer name can need a new block. */
        return disk_remove(item->path, error) ? OUTCOME_FREE : OUTCOME_FAILED;
    error_format(error, "cannot remove %s: %m", item->path);
    return OUTCOME_FAILED;
}

static enum item_outcome remove_log(struct item *item, struct error *error)
{
    size_t removed = 0;
    if (!logdir_prune(&(struct strings){&item->path, 1}, 0, &removed, error))
        return OUTCOME_FAILED;
    return removed > 0 ? OUTCOME_FREE : OUTCOME_KEEP;
}

static enum item_outcome remove_item(const struct sweep *sweep, struct item *item,
                                     struct error *error)
{
    item->freed = item->usage.bytes;
    if (sweep->is_dry_run)
        return OUTCOME_FREE;
    if (item->is_leftover)
        return disk_remove(item->path, error) ? OUTCOME_FREE : OUTCOME_FAILED;
    if (item->kind == ITEM_LOGS)
        return remove_log(item, error);
    AUTO_FREE char *leftover = leftover_path(item);
    const enum item_outcome outcome = set_aside(sweep, item, leftover, error);
    if (outcome != OUTCOME_FREE)
        return outcome;
    return disk_remove(leftover, error) ? OUTCOME_FREE : OUTCOME_FAILED;
}

/* A link in a store's place is never opened. */
static bool is_store(const char *path)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return false;
    if (!S_ISDIR(status.st_mode))
        return false;
    return store_exists(path);
}

static enum item_outcome prune(const struct sweep *sweep, struct item *item, struct error *error)
{
    const struct sweep_choice *choice = sweep->choice;
    if (!is_store(item->path))
        return OUTCOME_KEEP;
    AUTO_STORE struct store store = {0};
    if (!store_open(item->path, &store, error))
        return OUTCOME_FAILED;
    if (!store_lock(&store, false, error))
        return OUTCOME_FAILED;
    /* A run may have started while we waited for the lock. */
    AUTO_IN_USE struct in_use in_use = {0};
    if (!in_use_find(sweep->xdg, &in_use, error))
        return OUTCOME_FAILED;
    struct prune_policy policy = {choice->keep, &in_use.runs, .is_dry_run = sweep->is_dry_run};
    if (takes_whole(choice, item)) {
        policy.keep = (struct snapshot_keep){choice->age_ms, INT64_MAX};
        policy.removes_all = choice->age_ms == 0;
    } else if (choice->age_ms > 0) {
        policy.keep = (struct snapshot_keep){MAX(choice->age_ms, choice->keep.age_ms), INT64_MAX};
    }
    struct prune_result result = {0};
    if (!prune_store(&store, &policy, &result, error))
        return OUTCOME_FAILED;
    item->freed = result.bytes;
    if (result.runs > 0 || result.snapshots > 0)
        return OUTCOME_FREE;
    return policy.removes_all && in_use_covers(&in_use, item) ? OUTCOME_IN_USE : OUTCOME_KEEP;
}

/* Removing the folder, unlike pruning, also works for a damaged store and on a full disk. */
static enum item_outcome sweep_store(const struct sweep *sweep, struct item *item,
                                     struct error *error)
{
    if (!takes_whole(sweep->choice, item) || sweep->choice->age_ms > 0 ||
        in_use_covers(&sweep->in_use, item))
        return prune(sweep, item, error);
    if (sweep->is_dry_run || !is_store(item->path))
        return remove_item(sweep, item, error);
    /* This is the lock of store_lock(), which an undo holds. */
    AUTO_CLOSE const int lock = path_lock_folder(item->path, STORE_WAIT_MS);
    if (lock < 0 && errno == EWOULDBLOCK)
        return OUTCOME_IN_USE;
    AUTO_IN_USE struct in_use in_use = {0};
    if (!in_use_find(sweep->xdg, &in_use, error))
        return OUTCOME_FAILED;
    if (in_use_covers(&in_use, item))
        return OUTCOME_IN_USE;
    return remove_item(sweep, item, error);
}

static enum item_outcome sweep_item(const struct sweep *sweep, struct item *item,
                                    struct error *error)
{
    if (item->usage.has_mount)
        return OUTCOME_MOUNT;
    if (item->kind == ITEM_SNAPSHOTS && !item->is_leftover)
        return sweep_store(sweep, item, error);
    if (in_use_covers(&sweep->in_use, item))
        return OUTCOME_IN_USE;
    return remove_item(sweep, item, error);
}

static void sweep_all(struct sweep sweep, struct inventory *inventory)
{
    struct error error;
    if (!in_use_find(sweep.xdg, &sweep.in_use, &error))
        error_fatal("%s", error.text);
    for (size_t i = 0; i < inventory->count; i++) {
        struct item *item = &inventory->items[i];
        if (item->outcome != OUTCOME_FREE)
            continue;
        item->outcome = sweep_item(&sweep, item, &error);
        if (item->outcome != OUTCOME_FREE)
            item->freed = 0;
        if (item->outcome == OUTCOME_FAILED)
            error_report("%s", error.text);
    }
    in_use_free(&sweep.in_use);
}

void sweep_plan(const struct xdg_dirs *xdg, const struct sweep_choice *choice,
                struct inventory *inventory)
{
    for (size_t i = 0; i < inventory->count; i++) {
        struct item *item = &inventory->items[i];
        item->outcome = is_chosen(choice, item) ? OUTCOME_FREE : OUTCOME_KEEP;
    }
    sweep_all((struct sweep){xdg, choice, .is_dry_run = true}, inventory);
}

void sweep_free(const struct xdg_dirs *xdg, const struct sweep_choice *choice,
                struct inventory *inventory)
{
    sweep_all((struct sweep){xdg, choice, .is_dry_run = false}, inventory);
}
