#include "launcher/fs/mount_plan.h"

#include <string.h>

/* The place of the first node that does not sort before this one. Grounds sort as one kind. */
static size_t place_of(const struct plan *plan, const char *path, enum node_kind kind)
{
    size_t low = 0;
    for (size_t high = plan->count; low < high;) {
        const size_t middle = (low + high) / 2;
        const struct node *node = &plan->nodes[middle];
        const int order = strcmp(node->path, path);
        if (order < 0 || (order == 0 && plan_is_guard(kind) && node->kind < kind))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct node *find(const struct plan *plan, const char *path, enum node_kind kind)
{
    const size_t place = place_of(plan, path, kind);
    if (place == plan->count || strcmp(plan->nodes[place].path, path) != 0)
        return NULL;
    struct node *node = &plan->nodes[place];
    return (plan_is_guard(kind) ? node->kind == kind : !plan_is_guard(node->kind)) ? node : NULL;
}

void plan_add(struct plan *plan, enum node_kind kind, const char *path, const char *text)
{
    struct node *node = find(plan, path, kind);
    if (node && node->kind >= kind)
        return;
    if (!node) {
        const size_t place = place_of(plan, path, kind);
        plan->nodes = memory_grow(plan->nodes, plan->count, sizeof *node);
        node = &plan->nodes[place];
        memmove(node + 1, node, (plan->count++ - place) * sizeof *node);
        *node = (struct node){.path = memory_string(path)};
    }
    free(node->text);
    node->kind = kind;
    node->text = text ? memory_string(text) : NULL;
}

void plan_add_source(struct plan *plan, enum node_kind kind, const struct path *source)
{
    plan_add(plan, kind, source->text, NULL);
    struct node *node = find(plan, source->text, kind);
    node->device = source->status.st_dev;
    node->inode = source->status.st_ino;
    for (size_t i = 0; i < source->links.count; i++)
        plan_add(plan, NODE_LINK, source->links.items[i], source->targets.items[i]);
}

struct node *plan_put(struct plan *plan, enum node_kind kind, const char *path, const char *text)
{
    plan_add(plan, kind, path, NULL);
    struct node *node = find(plan, path, kind);
    free(node->text);
    *node =
        (struct node){.kind = kind, .path = node->path, .text = text ? memory_string(text) : NULL};
    return node;
}

void plan_add_guard(struct plan *plan, enum node_kind kind, const char *path)
{
    plan_add(plan, kind, path, NULL);
    AUTO_FREE char *above = memory_string(path);
    while (path_go_up(above)) {
        const struct node *ground = plan_ground_of(plan, above);
        if (plan_is_writable(ground->kind) && strcmp(ground->path, above) != 0)
            plan_add(plan, NODE_PIN, above, NULL);
    }
}

bool plan_is_visible(const struct plan *plan, const char *path)
{
    AUTO_FREE char *above = memory_string(path);
    for (;; path_go_up(above)) {
        const struct node *ground = NULL;
        for (size_t i = place_of(plan, above, NODE_EMPTY);
             i < plan->count && strcmp(plan->nodes[i].path, above) == 0; i++) {
            if (plan->nodes[i].kind == NODE_MASK)
                return false;
            ground = plan_is_guard(plan->nodes[i].kind) ? ground : &plan->nodes[i];
        }
        if (ground)
            return ground->kind == NODE_READ || ground->kind == NODE_MIRROR ||
                   ground->kind == NODE_WRITE || ground->kind == NODE_LINK;
    }
}

const struct node *plan_ground_at(const struct plan *plan, const char *path)
{
    return find(plan, path, NODE_EMPTY);
}

const struct node *plan_ground_of(const struct plan *plan, const char *path)
{
    AUTO_FREE char *above = memory_string(path);
    while (!plan_ground_at(plan, above) && path_go_up(above))
        continue;
    return plan_ground_at(plan, above);
}

bool plan_is_under(const struct plan *plan, enum node_kind guard, const char *path)
{
    AUTO_FREE char *above = memory_string(path);
    while (!find(plan, above, guard)) {
        if (plan_ground_at(plan, above) || !path_go_up(above))
            return false;
    }
    return true;
}

void plan_free(struct plan *plan)
{
    for (size_t i = 0; i < plan->count; i++) {
        free(plan->nodes[i].path);
        free(plan->nodes[i].text);
    }
    free(plan->nodes);
    *plan = (struct plan){0};
}
