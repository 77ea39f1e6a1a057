#include "launcher/fs/access.h"

#include "launcher/fs/pattern_matches.h"

/* The nearest place at or above the path that has such a guard itself. */
static char *place_of_guard(const struct mount_plan *plan, enum mount_kind guard, const char *path)
{
    const char *found = path;
    for (size_t i = 0; i < plan->count; i++) {
        if (plan->entries[i].kind == guard && path_within(path, plan->entries[i].path))
            found = plan->entries[i].path;
    }
    return memory_string(found);
}

/* The administrator's line comes first, since nothing lifts that one. */
static const struct grant *find_cause(const struct grant_list *list, const char *path)
{
    GRANTS_EACH(grant, list) {
        if (grant->line && grant->line->layer == LAYER_ADMIN && path_within(path, grant->path.text))
            return grant;
    }
    const struct grant *grant = grants_holder(list, path);
    return grant && grant->line && grant->line->layer != LAYER_DEFAULT ? grant : NULL;
}

static const struct grant *blame(const struct grant_list *list, const char *path,
                                 struct path_access *reach)
{
    const struct grant *grant = find_cause(list, path);
    if (!grant)
        return NULL;
    const struct setting *line = grant->line;
    AUTO_FREE char *origin = settings_origin(line);
    if (grant->origin == GRANT_NAMED) {
        error_format(&reach->why, "%s = %s (%s)", line->key->name, grant->path.text, origin);
        return grant;
    }
    reach->pattern = line->written;
    error_format(&reach->why, "%s = %s (%s) %s %s", line->key->name, line->written, origin,
                 grant->origin == GRANT_MATCHED ? "matches" : "cannot be searched for in",
                 grant->path.text);
    return grant;
}

static struct path_access hidden(const struct grants *grants, const char *place)
{
    struct path_access reach = {.kind = ACCESS_HIDDEN};
    const struct grant *cause = blame(&grants->hide, place, &reach);
    struct stat status;
    if (!cause && lstat(place, &status) == 0 && S_ISSOCK(status.st_mode)) {
        error_format(&reach.why, "it is a socket of the host's");
        error_format(&reach.remedy, "--socket %s", place);
        return reach;
    }
    if (!cause)
        error_format(&reach.why, "%s is hidden by default, as it can hold secrets", place);
    if (!cause || cause->line->layer != LAYER_ADMIN)
        error_format(&reach.remedy, "--read %s", place);
    return reach;
}

static struct path_access locked(const struct grants *grants, const struct layout *layout,
                                 const char *place)
{
    struct path_access reach = {.kind = ACCESS_READ_ONLY};
    for (size_t i = 0; i < layout->fixed.count; i++) {
        if (strcmp(layout->fixed.items[i].path, place) == 0) {
            error_format(&reach.why, "it is %s", layout->fixed.items[i].role);
            return reach;
        }
    }
    if (!blame(&grants->readonly, place, &reach))
        error_format(&reach.why, "git obeys or runs %s on the host", place);
    error_format(&reach.remedy, "--write %s", place);
    return reach;
}

static struct path_access on_ground(const struct grants *grants, const struct mount_entry *ground,
                                    const char *path)
{
    struct path_access reach = {.kind = ACCESS_REPLACED};
    switch (ground->kind) {
    case MOUNT_WRITE:
        reach.kind = ACCESS_WRITABLE;
        if (path_within(path, grants_workspace(grants)))
            error_format(&reach.why, "it is in the workspace");
        else if (!blame(&grants->writable, path, &reach))
            error_format(&reach.why, "it is in the workspace's git repository");
        break;
    case MOUNT_SOCKET:
        reach.kind = ACCESS_WRITABLE;
        if (!blame(&grants->sockets, path, &reach))
            error_format(&reach.why, "it leads to your ssh or gpg agent");
        break;
    case MOUNT_READ:
    case MOUNT_MIRROR:
    case MOUNT_LINK:
        reach =
            (struct path_access){.kind = ACCESS_READ_ONLY, .why = {"it is outside the workspace"}};
        error_format(&reach.remedy, "--write %s", path);
        break;
    case MOUNT_EMPTY:
        reach = (struct path_access){.kind = ACCESS_HIDDEN};
        error_format(&reach.why, path_within(path, "/dev")
                                     ? "the sandbox has only the basic devices"
                                     : "the read scope is restricted");
        error_format(&reach.remedy, "--read %s", path);
        break;
    case MOUNT_VOLUME:
        error_format(&reach.why, "%s stands in for %s", ground->text, ground->path);
        error_format(&reach.remedy, "--read %s", path);
        break;
    case MOUNT_FILE:
        error_format(&reach.why, "the sandbox gets a read-only version made for it");
        break;
    default:
        error_format(&reach.why, "the sandbox has a %s of its own", ground->path);
        break;
    }
    return reach;
}

static struct path_access in_plan(const struct grants *grants, const struct layout *layout,
                                  const char *path)
{
    const struct mount_plan *plan = &layout->plan;
    const struct mount_entry *ground = mount_plan_base_of(plan, path);
    if (mount_plan_is_under(plan, MOUNT_MASK, path)) {
        AUTO_FREE char *place = place_of_guard(plan, MOUNT_MASK, path);
        return hidden(grants, place);
    }
    if (mount_plan_is_under(plan, MOUNT_READONLY, path)) {
        AUTO_FREE char *place = place_of_guard(plan, MOUNT_READONLY, path);
        return locked(grants, layout, place);
    }
    return ground->kind == MOUNT_ABSENT ? hidden(grants, ground->path)
                                        : on_ground(grants, ground, path);
}

/* A run that starts now does not protect a path that is missing, so the verdict stays. */
static void mention_pattern(const struct grants *grants, enum key_id key, const struct path *path,
                            struct path_access *reach)
{
    SETTINGS_EACH(line, &grants->config->settings, key) {
        if (reach->pattern || !pattern_matches_cover(grants, line, path, true))
            continue;
        AUTO_FREE char *origin = settings_origin(line);
        AUTO_FREE char *why = memory_string(reach->why.text);
        error_format(&reach->why,
                     "%s; %s = %s (%s) will cover it in runs that start once it exists", why,
                     line->key->name, line->written, origin);
        reach->pattern = line->written;
    }
}

struct path_access access_of(const struct grants *grants, const struct layout *layout,
                             const struct path *path)
{
    const struct settings *settings = &grants->config->settings;
    if (settings->enforcement == ENFORCEMENT_OFF)
        return (struct path_access){
            .kind = ACCESS_WRITABLE,
            .why = {"enforcement is off, so the command has all your rights"}};
    if (settings->backend == BACKEND_PODMAN && !path_within(path->text, grants_workspace(grants)))
        return (struct path_access){
            .kind = ACCESS_REPLACED,
            .why = {"outside the workspace, a container has its image's files"}};
    struct path_access reach = in_plan(grants, layout, path->text);
    if (!path->exists && reach.kind <= ACCESS_READ_ONLY)
        mention_pattern(grants, KEY_HIDE, path, &reach);
    if (!path->exists && reach.kind == ACCESS_WRITABLE)
        mention_pattern(grants, KEY_READONLY, path, &reach);
    return reach;
}
