#include "launcher/view/reach.h"

/* The nearest place at or above the path that has such a guard itself. */
static char *place_of_guard(const struct plan *plan, enum node_kind guard, const char *path)
{
    const char *found = path;
    for (size_t i = 0; i < plan->count; i++) {
        if (plan->nodes[i].kind == guard && path_within(path, plan->nodes[i].path))
            found = plan->nodes[i].path;
    }
    return memory_string(found);
}

static bool blame(const struct grant_list *list, const char *path, struct reach *reach)
{
    const struct grant *grant = grants_holder(list, path);
    if (!grant || !grant->line || grant->line->layer == LAYER_DEFAULT)
        return false;
    AUTO_FREE char *origin = settings_origin(grant->line);
    error_format(&reach->why, "%s = %s (%s)", grant->line->key->name, grant->path.text, origin);
    return true;
}

static struct reach hidden(const struct grants *grants, const char *place)
{
    struct reach reach = {.kind = REACH_HIDDEN};
    if (!blame(&grants->hide, place, &reach))
        error_format(&reach.why, "%s is hidden by default, as it can hold secrets", place);
    error_format(&reach.remedy, "--read %s", place);
    return reach;
}

static struct reach locked(const struct grants *grants, const char *place)
{
    struct reach reach = {.kind = REACH_READ_ONLY};
    if (!blame(&grants->readonly, place, &reach))
        error_format(&reach.why, "git obeys or runs %s on the host", place);
    error_format(&reach.remedy, "--write %s", place);
    return reach;
}

static struct reach on_ground(const struct grants *grants, const struct node *ground,
                              const char *path)
{
    struct reach reach = {.kind = REACH_REPLACED};
    switch (ground->kind) {
    case NODE_WRITE:
        reach.kind = REACH_WRITABLE;
        if (path_within(path, grants_workspace(grants)))
            error_format(&reach.why, "it is in the workspace");
        else if (!blame(&grants->writable, path, &reach))
            error_format(&reach.why, "it is in the workspace's git repository");
        break;
    case NODE_SOCKET:
        reach.kind = REACH_WRITABLE;
        blame(&grants->sockets, path, &reach);
        break;
    case NODE_READ:
    case NODE_MIRROR:
    case NODE_LINK:
        reach = (struct reach){REACH_READ_ONLY, {"it is outside the workspace"}, {""}};
        error_format(&reach.remedy, "--write %s", path);
        break;
    case NODE_EMPTY:
        reach = (struct reach){REACH_HIDDEN, {""}, {""}};
        error_format(&reach.why, path_within(path, "/dev")
                                     ? "the sandbox has only the basic devices"
                                     : "the read scope is restricted");
        error_format(&reach.remedy, "--read %s", path);
        break;
    case NODE_STORE:
        error_format(&reach.why, "%s stands in for %s", ground->text, ground->path);
        error_format(&reach.remedy, "--read %s", path);
        break;
    case NODE_FILE:
        error_format(&reach.why, "the sandbox gets a read-only version made for it");
        break;
    default:
        error_format(&reach.why, "the sandbox has a %s of its own", ground->path);
        break;
    }
    return reach;
}

struct reach reach_of(const struct grants *grants, const struct view *view, const char *path)
{
    const struct plan *plan = &view->plan;
    const struct node *ground = plan_ground_of(plan, path);
    if (plan_is_under(plan, NODE_MASK, path)) {
        AUTO_FREE char *place = place_of_guard(plan, NODE_MASK, path);
        return hidden(grants, place);
    }
    if (plan_is_under(plan, NODE_LOCK, path)) {
        AUTO_FREE char *place = place_of_guard(plan, NODE_LOCK, path);
        return locked(grants, place);
    }
    return ground->kind == NODE_ABSENT ? hidden(grants, ground->path)
                                       : on_ground(grants, ground, path);
}
