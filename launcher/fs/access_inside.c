#include "launcher/fs/access_inside.h"

#include "launcher/fs/hidden_paths.h"
#include "launcher/fs/pattern_matches.h"

/* The command can follow a path only as far as the first symlink that is hidden. */
static void add_known(const struct mount_plan *plan, const struct path *path, struct strings *known)
{
    for (size_t i = 0; i < path->links.count; i++) {
        if (mount_plan_is_visible(plan, path->links.items[i]))
            continue;
        memory_strings_add(known, path->links.items[i]);
        return;
    }
    memory_strings_add(known, path->text);
}

static void resolve_known(const struct mount_plan *plan, const char *folder, const char *name,
                          struct strings *known)
{
    AUTO_PATH struct path path = {0};
    if (path_resolve(folder, name, &path, NULL))
        add_known(plan, &path, known);
}

/* Lists the paths that are hidden by their names, whatever is there. */
static struct strings list_known(const struct grants *grants, const struct mount_plan *plan)
{
    struct strings known = {0};
    GRANTS_EACH(grant, &grants->hide) {
        if (grant->origin == GRANT_NAMED)
            add_known(plan, &grant->path, &known);
    }
    AUTO_HIDDEN_PATHS struct hidden_paths secrets = {0};
    hidden_paths_list_without_wildcards(grants, &secrets);
    for (size_t i = 0; i < secrets.count; i++)
        resolve_known(plan, secrets.items[i].folder, secrets.items[i].name, &known);
    const struct config *config = grants->config;
    const char *const folders[] = {config->xdg.config, config->xdg.state, config->xdg.runtime};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        resolve_known(plan, "/", folders[i], &known);
    for (size_t i = 0; i < config->settings.files.count; i++)
        resolve_known(plan, grants->folder, config->settings.files.items[i], &known);
    memory_strings_sort(&known);
    return known;
}

/* A mask stays, since the command sees it in its folder and in its mount table anyway. */
void access_inside_prepare(const struct grants *grants, struct mount_plan *plan)
{
    AUTO_STRINGS struct strings known = list_known(grants, plan);
    size_t kept = 0;
    for (size_t i = 0; i < plan->count; i++) {
        const struct mount_entry entry = plan->entries[i];
        if (entry.kind != MOUNT_ABSENT || memory_strings_have_sorted(&known, entry.path)) {
            plan->entries[kept++] = entry;
            continue;
        }
        free(entry.path);
        free(entry.text);
    }
    plan->count = kept;
}

/* The path may be a folder, for all that the command is to know. */
static const struct setting *find_hiding_pattern(const struct grants *grants, const char *text)
{
    AUTO_PATH struct path path = {
        .text = memory_string(text), .exists = true, .status.st_mode = S_IFDIR};
    SETTINGS_EACH(line, &grants->config->settings, KEY_HIDE) {
        if (pattern_matches_cover(grants, line, &path, false))
            return line;
    }
    return NULL;
}

static struct path_access hidden_by_pattern(const struct setting *line, const char *match)
{
    struct path_access result = {.kind = ACCESS_HIDDEN, .pattern = line->written};
    AUTO_FREE char *origin = settings_origin(line);
    error_format(&result.why, "hide = %s (%s) matches %s", line->written, origin, match);
    if (line->layer != LAYER_ADMIN)
        error_format(&result.remedy, "--read %s", match);
    return result;
}

/* A grant lifts the matches above it. */
static bool is_granted(const struct grants *grants, const char *path)
{
    return strcmp(path, grants_workspace(grants)) == 0 || grants_override(grants, path, true);
}

struct path_access access_inside_of(const struct grants *grants, const struct layout *layout,
                                    const char *text)
{
    AUTO_FREE char *above = memory_string(text);
    while (!is_granted(grants, above)) {
        const struct setting *line = find_hiding_pattern(grants, above);
        if (line)
            return hidden_by_pattern(line, above);
        if (!path_go_up(above))
            break;
    }
    AUTO_PATH struct path path = {.text = memory_string(text), .exists = true};
    return access_of(grants, layout, &path);
}
