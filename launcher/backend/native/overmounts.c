#include "launcher/backend/native/overmounts.h"

#include "launcher/backend/native/mount_api.h"

#include <fcntl.h>
#include <linux/mount.h>

enum { MAX_ATTEMPTS = 16 };

static const char MASK_FOLDER[] = "mask-folder";
static const char MASK_FILE[] = "mask-file";

bool guards_init(struct guards *guards, const struct plan *plan, int root, int workshop)
{
    *guards = (struct guards){root, workshop, 0, memory_zeroed(plan->count * sizeof(ino_t))};
    return mkdirat(workshop, MASK_FOLDER, 0) == 0 && mknodat(workshop, MASK_FILE, S_IFREG, 0) == 0;
}

/*
 * Nothing can be renamed or removed while it is a mount point anywhere in the namespace. Making it
 * one in the workshop, and not in place, spares the command EXDEV when it moves files in and out.
 */
static bool pin(struct guards *guards, int target)
{
    AUTO_FREE char *name = memory_format("pin-%u", guards->serial++);
    AUTO_CLOSE const int lower = tree_clone(target, "");
    AUTO_CLOSE const int upper = tree_clone(target, "");
    return tree_make_place(lower, guards->workshop, name) &&
           tree_attach(lower, guards->workshop, name) && tree_attach(upper, lower, "");
}

static bool cover(const struct guards *guards, enum node_kind kind, int target, mode_t mode)
{
    errno = ELOOP;
    if (S_ISLNK(mode)) /* it was none when we planned, and what it leads to is not covered */
        return false;
    AUTO_CLOSE const int tree =
        kind == NODE_LOCK ? tree_clone(target, "")
                          : tree_clone(guards->workshop, S_ISDIR(mode) ? MASK_FOLDER : MASK_FILE);
    return tree_restrict(tree, MOUNT_ATTR_RDONLY, true) && tree_attach(tree, target, "");
}

static enum guards_outcome lay(struct guards *guards, const struct plan *plan, size_t index,
                               bool only_if_gone)
{
    const struct node *node = &plan->nodes[index];
    AUTO_CLOSE const int target = tree_open(guards->root, node->path);
    struct statx status;
    if (target < 0 || statx(target, "", AT_EMPTY_PATH, STATX_TYPE | STATX_INO, &status) < 0)
        return errno == ENOENT || errno == ENOTDIR ? GUARDS_INTACT : GUARDS_FAILED;

    const bool in_place = node->kind == NODE_PIN ? guards->pinned[index] == status.stx_ino
                                                 : status.stx_attributes & STATX_ATTR_MOUNT_ROOT;
    if (only_if_gone && in_place)
        return GUARDS_INTACT;
    if (node->kind == NODE_PIN ? pin(guards, target)
                               : cover(guards, node->kind, target, status.stx_mode)) {
        guards->pinned[index] = status.stx_ino;
        return GUARDS_LAID;
    }
    return GUARDS_FAILED;
}

static enum guards_outcome lay_patiently(struct guards *guards, const struct plan *plan,
                                         size_t index, bool only_if_gone)
{
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        const enum guards_outcome outcome = lay(guards, plan, index, only_if_gone);
        if (outcome != GUARDS_FAILED || errno != ENOENT) /* else the host replaced it just now */
            return outcome;
    }
    return GUARDS_FAILED;
}

enum guards_outcome guards_lay(struct guards *guards, const struct plan *plan, size_t index)
{
    return lay_patiently(guards, plan, index, false);
}

enum guards_outcome guards_mend(struct guards *guards, const struct plan *plan, size_t index)
{
    return lay_patiently(guards, plan, index, true);
}
