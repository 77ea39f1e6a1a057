#include "launcher/clean/inventory.h"

#include "common/text.h"
#include "launcher/fs/git_copies.h"
#include "launcher/fs/volumes.h"
#include "launcher/log/logdir.h"
#include "launcher/log/origin.h"
#include "launcher/snapshot/store.h"

#include <limits.h>

static const struct {
    const char *name;
    const char *folder;
} KINDS[ITEM_KIND_COUNT] = {
    [ITEM_SNAPSHOTS] = {"snapshots", STORE_PARENT},
    [ITEM_CACHES] = {"caches", VOLUMES_CACHES},
    [ITEM_LOGS] = {"logs", "logs"},
    [ITEM_SAVED] = {"saved", "saved"},
    [ITEM_GIT_COPIES] = {"git-copies", GIT_COPIES_PARENT},
    [ITEM_AGENTS] = {"agents", VOLUMES_PROFILES},
    [ITEM_OTHER] = {"other", "."},
};

const char *inventory_kind_name(enum item_kind kind)
{
    return KINDS[kind].name;
}

static const struct owner *owner_of_run(struct owners *owners, const struct xdg_dirs *xdg,
                                        const char *run)
{
    AUTO_FREE char *log = memory_format("%s/%s" LOGDIR_SUFFIX, xdg->logs, run);
    AUTO_ORIGIN struct origin origin = origin_of_log(xdg, log);
    return origin.project ? owners_at(owners, origin.project) : NULL;
}

static const struct owner *owner_of_git_copy(struct owners *owners, const char *folder)
{
    AUTO_FREE char *link = path_join(folder, GIT_COPY_PROJECT_LINK);
    char root[PATH_MAX] = {0};
    if (readlink(link, root, sizeof root - 1) <= 0)
        return NULL;
    return owners_at(owners, root);
}

/* Finds out whose the item is. An entry that is not what its folder is for becomes ITEM_OTHER. */
static void identify(struct item *item, struct owners *owners, const struct xdg_dirs *xdg)
{
    const char *name = basename(item->path);
    if (text_starts_with(name, INVENTORY_LEFTOVER_PREFIX)) {
        item->is_leftover = true;
    } else if ((item->kind == ITEM_SNAPSHOTS && strcmp(name, "workspaces") == 0) ||
               (item->kind == ITEM_LOGS && !text_ends_with(name, LOGDIR_SUFFIX))) {
        item->kind = ITEM_OTHER;
    } else if (item->kind == ITEM_SNAPSHOTS || item->kind == ITEM_CACHES) {
        item->owner = owners_named(owners, name);
    } else if (item->kind == ITEM_LOGS || item->kind == ITEM_SAVED) {
        item->run = item->kind == ITEM_LOGS ? logdir_run_name(item->path) : memory_string(name);
        item->owner = owner_of_run(owners, xdg, item->run);
    } else if (item->kind == ITEM_GIT_COPIES) {
        item->owner = owner_of_git_copy(owners, item->path);
    }
}

static bool is_folder_of_a_kind(const char *path)
{
    for (enum item_kind kind = 0; kind < ITEM_OTHER; kind++) {
        if (strcmp(basename(path), KINDS[kind].folder) == 0)
            return true;
    }
    return false;
}

static bool add_kind(struct inventory *inventory, const struct xdg_dirs *xdg, enum item_kind kind,
                     struct error *error)
{
    AUTO_FREE char *folder = path_join(xdg->state, KINDS[kind].folder);
    AUTO_STRINGS struct strings paths = {0};
    if (!disk_list(kind == ITEM_OTHER ? xdg->state : folder, &paths, error))
        return false;
    for (size_t i = 0; i < paths.count; i++) {
        if (kind == ITEM_OTHER && is_folder_of_a_kind(paths.items[i]))
            continue;
        struct item item = {.kind = kind, .path = memory_string(paths.items[i])};
        item.usage = disk_measure(item.path);
        identify(&item, &inventory->owners, xdg);
        MEMORY_APPEND(inventory->items, inventory->count, item);
    }
    return true;
}

bool inventory_take(const struct xdg_dirs *xdg, const struct strings *roots, struct inventory *out,
                    struct error *error)
{
    *out = (struct inventory){0};
    for (size_t i = 0; i < roots->count; i++)
        owners_at(&out->owners, roots->items[i]);
    for (enum item_kind kind = 0; kind < ITEM_KIND_COUNT; kind++) {
        if (!add_kind(out, xdg, kind, error))
            return false;
    }
    owners_locate(&out->owners, xdg);
    return true;
}

void inventory_free(struct inventory *inventory)
{
    for (size_t i = 0; i < inventory->count; i++) {
        free(inventory->items[i].path);
        free(inventory->items[i].run);
    }
    free(inventory->items);
    owners_free(&inventory->owners);
    *inventory = (struct inventory){0};
}
