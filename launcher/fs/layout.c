/*
 * The order matters. First comes all that is visible, then what is locked inside writable trees,
 * and last what is hidden.
 */
#include "launcher/fs/layout.h"

#include "launcher/fs/base_mounts.h"
#include "launcher/fs/hide.h"
#include "launcher/fs/pattern_matches.h"
#include "launcher/git/protected_paths.h"

#include <sys/sysinfo.h>

static void plan_grants(const struct grants *grants, struct plan *plan)
{
    const bool broad = grants->layers->settings.read_scope == READ_SCOPE_BROAD;
    if (grants->home.exists && S_ISDIR(grants->home.status.st_mode))
        plan_add_source(plan, broad ? NODE_READ : NODE_EMPTY, &grants->home);
    GRANTS_EACH(grant, &grants->read) {
        if (!grants_writable_tree(grants, grant->path.text))
            plan_add_source(plan, NODE_READ, &grant->path);
    }
    GRANTS_EACH(grant, &grants->writable) {
        if (strcmp(grants_writable_tree(grants, grant->path.text)->text, grant->path.text) == 0)
            plan_add_source(plan, NODE_WRITE, &grant->path);
    }
    GRANTS_EACH(grant, &grants->stores) {
        plan_add_source(plan, NODE_STORE, &grant->path);
        plan_put(plan, NODE_STORE, grant->path.text, grant->store);
    }
    GRANTS_EACH(grant, &grants->sockets)
        plan_add_source(plan, NODE_SOCKET, &grant->path);
}

static bool list_obeyed(const struct grants *grants, struct obeyed *out, struct error *error)
{
    const struct layers *layers = grants->layers;
    for (size_t i = 1; i < grants->writable.count; i++) {
        AUTO_CHECKOUT struct checkout checkout = checkout_at(grants->writable.items[i].path.text);
        if (!obeyed_add(out, &checkout, &layers->places, error))
            return false;
    }
    return obeyed_add(out, &layers->project.checkout, &layers->places, error);
}

static uint64_t quarter_of_memory(void)
{
    struct sysinfo system;
    sysinfo(&system);
    return (uint64_t)system.totalram * system.mem_unit / 4;
}

bool view_plan(const struct grants *grants, struct view *out, struct error *error)
{
    const struct settings *settings = &grants->layers->settings;
    struct plan *plan = &out->plan;
    plan->tmp_size = settings->tmp_size ? settings->tmp_size : quarter_of_memory();
    system_plan_folders(plan, settings->read_scope);
    plan_grants(grants, plan);
    system_plan_names(plan, &grants->layers->places);

    struct obeyed obeyed = {0};
    const bool listed = list_obeyed(grants, &obeyed, error);
    out->watched = obeyed.paths;
    if (!listed || !locks_plan(grants, &obeyed.paths, &out->fixed, plan, error) ||
        !hiding_plan(grants, plan, error))
        return false;
    matches_plan_links(grants, plan);
    GRANTS_EACH(grant, &grants->readonly) {
        if (!grant->path.exists)
            memory_strings_add(&out->watched, grant->path.text);
    }

    out->sets_push_default = obeyed.sets_push_default;
    return true;
}

void view_free(struct view *view)
{
    plan_free(&view->plan);
    for (size_t i = 0; i < view->fixed.count; i++)
        free(view->fixed.items[i].path);
    free(view->fixed.items);
    memory_strings_free(&view->variables);
    memory_strings_free(&view->watched);
}
