#include "launcher/fs/mount_plan.h"

#include <string.h>

/* The place of the first node that does not sort before this one. Grounds sort as one kind. */
static size_t place_of(const struct mount_plan *plan, const char *path, enum mount_kind kind)
{
    size_t low = 0;
    for (size_t high = plan->count; low < high;) {
        const size_t middle = (low + high) / 2;
        const struct mount_entry *node = &plan->entries[middle];
        const int order = strcmp(node->path, path);
        if (order < 0 || (order == 0 && mount_plan_is_overmount(kind) && node->kind < kind))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct mount_entry *find(const struct mount_plan *plan, const char *path,
                                enum mount_kind kind)
{
    const size_t place = place_of(plan, path, kind);
    if (place == plan->count || strcmp(plan->entries[place].path, path) != 0)
        return NULL;
    struct mount_entry *node = &plan->entries[place];
    return (mount_plan_is_overmount(kind) ? node->kind == kind
                                          : !mount_plan_is_overmount(node->kind))
               ? node
               : NULL;
}

void mount_plan_add(struct mount_plan *plan, enum mount_kind kind, const char *path,
                    const char *text)
{
    struct mount_entry *node = find(plan, path, kind);
    if (node && node->kind >= kind)
        return;
    if (!node) {
        const size_t place = place_of(plan, path, kind);
        plan->entries = memory_grow(plan->entries, plan->count, sizeof *node);
        node = &plan->entries[place];
        memmove(node + 1, node, (plan->count++ - place) * sizeof *node);
        *node = (struct mount_entry){.path = memory_string(path)};
    }
    free(node->text);
    node->kind = kind;
    node->text = text ? memory_string(text) : NULL;
}

void mount_plan_add_source(struct mount_plan *plan, enum mount_kind kind, const struct path *source)
{
    mount_plan_add(plan, kind, source->text, NULL);
    struct mount_entry *node = find(plan, source->text, kind);
    node->device = source->status.st_dev;
    node->inode = source->status.st_ino;
    for (size_t i = 0; i < source->links.count; i++)
        mount_plan_add(plan, MOUNT_LINK, source->links.items[i], source->targets.items[i]);
}

struct mount_entry *mount_plan_put(struct mount_plan *plan, enum mount_kind kind, const char *path,
                                   const char *text)
{
    mount_plan_add(plan, kind, path, NULL);
    struct mount_entry *node = find(plan, path, kind);
    free(node->text);
    *node = (struct mount_entry){
        .kind = kind, .path = node->path, .text = text ? memory_string(text) : NULL};
    return node;
}

void mount_plan_add_overmount(struct mount_plan *plan, enum mount_kind kind, const char *path)
{
    mount_plan_add(plan, kind, path, NULL);
    AUTO_FREE char *above = memory_string(path);
    while (path_go_up(above)) {
        const struct mount_entry *ground = mount_plan_base_of(plan, above);
        if (mount_plan_is_writable(ground->kind) && strcmp(ground->path, above) != 0)
            mount_plan_add(plan, MOUNT_PIN, above, NULL);
    }
}

bool mount_plan_is_visible(const struct mount_plan *plan, const char *path)
{
    AUTO_FREE char *above = memory_string(path);
    for (;; path_go_up(above)) {
        const struct mount_entry *ground = NULL;
        for (size_t i = place_of(plan, above, MOUNT_EMPTY);
             i < plan->count && strcmp(plan->entries[i].path, above) == 0; i++) {
            if (plan->entries[i].kind == MOUNT_MASK)
                return false;
            ground = mount_plan_is_overmount(plan->entries[i].kind) ? ground : &plan->entries[i];
        }
        if (ground)
            return ground->kind == MOUNT_READ || ground->kind == MOUNT_MIRROR ||
                   ground->kind == MOUNT_WRITE || ground->kind == MOUNT_LINK;
    }
}

const struct mount_entry *mount_plan_base_at(const struct mount_plan *plan, const char *path)
{
    return find(plan, path, MOUNT_EMPTY);
}

const struct mount_entry *mount_plan_base_of(const struct mount_plan *plan, const char *path)
{
    AUTO_FREE char *above = memory_string(path);
    while (!mount_plan_base_at(plan, above) && path_go_up(above))
        continue;
    return mount_plan_base_at(plan, above);
}

bool mount_plan_is_under(const struct mount_plan *plan, enum mount_kind guard, const char *path)
{
    AUTO_FREE char *above = memory_string(path);
    while (!find(plan, above, guard)) {
        if (mount_plan_base_at(plan, above) || !path_go_up(above))
            return false;
    }
    return true;
}

void mount_plan_free(struct mount_plan *plan)
{
    for (size_t i = 0; i < plan->count; i++) {
        free(plan->entries[i].path);
        free(plan->entries[i].text);
    }
    free(plan->entries);
    *plan = (struct mount_plan){0};
}
