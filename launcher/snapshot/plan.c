#include "launcher/snapshot/plan.h"

#include "launcher/snapshot/plan_git.h"
#include "launcher/snapshot/plan_worktrees.h"
#include "launcher/snapshot/selection.h"

/* One path, and what the folders above it have decided. */
struct place {
    const char *path;
    struct versions versions;
    const struct git_plan *git; /* the git folder that holds the path, or NULL */
    enum plan_policy policy;
    bool must_go; /* a folder above is replaced by something else */
};

struct outcome {
    bool is_written; /* the path is written, so its folder must exist */
    bool remains;    /* there will be something at the path */
};

static bool visit(const struct planner *planner, struct place place, struct outcome *outcome);

static bool is_skipped(const struct tree_entry *entry)
{
    return entry && entry->kind == TREE_SKIPPED;
}

static bool is_same(const struct versions *versions, enum version a, enum version b)
{
    return tree_same_entry(versions->of[a], versions->of[b]);
}

static bool has_no_change_inside(const struct versions *versions)
{
    return tree_identical(versions->of[VERSION_TARGET], versions->of[VERSION_SOURCE]) &&
           tree_identical(versions->of[VERSION_TARGET], versions->of[VERSION_EARLIER]);
}

/* An interrupted restore can leave a path missing, or a folder with a mode of its own. */
static bool has_changed_since(const struct planner *planner, const struct versions *versions)
{
    const struct tree_entry *current = versions->of[VERSION_CURRENT];
    if (is_same(versions, VERSION_CURRENT, VERSION_SOURCE) ||
        is_same(versions, VERSION_CURRENT, VERSION_EARLIER))
        return false;
    if (!planner->request->temporary_name)
        return true;
    const bool changes_kind = tree_is_folder(versions->of[VERSION_TARGET]) !=
                              tree_is_folder(versions->of[VERSION_SOURCE]);
    return !changes_kind || (current && !tree_is_folder(current));
}

static bool needs_step(const struct planner *planner, const struct place *place)
{
    const struct versions *versions = &place->versions;
    if (is_same(versions, VERSION_TARGET, VERSION_CURRENT))
        return false;
    if (place->must_go || place->policy == POLICY_OVERWRITE)
        return true;
    if (!compare_selects(planner->request->paths, place->path))
        return false;
    if (is_same(versions, VERSION_TARGET, VERSION_SOURCE) &&
        is_same(versions, VERSION_TARGET, VERSION_EARLIER))
        return false;
    if (planner->request->is_redo && !place->git &&
        is_same(versions, VERSION_TARGET, VERSION_UNDONE))
        return false;
    if (place->policy == POLICY_RESTORE_MISSING)
        return !versions->of[VERSION_CURRENT];
    if (place->policy == POLICY_NEVER_REMOVE && !versions->of[VERSION_TARGET])
        return false;
    return place->policy == POLICY_RESTORE || !has_changed_since(planner, versions);
}

static bool is_named(const struct strings *paths, const char *folder)
{
    for (size_t i = 0; i < paths->count; i++) {
        if (path_within(paths->items[i], folder))
            return true;
    }
    return false;
}

static bool is_left_to_its_owner(const struct planner *planner, const struct place *place,
                                 const struct tree trees[VERSION_COUNT], bool *out)
{
    const struct plan_request *request = planner->request;
    *out = false;
    if (place->git || request->is_redo || is_named(request->paths, place->path) ||
        strcmp(place->path, request->run->workspace) == 0)
        return true;
    if (!plan_worktrees_is_nested(planner, trees, out))
        return false;
    if (!*out)
        return true;
    const char *name = selection_relative(request->run, place->path);
    AUTO_FREE char *line = memory_format(
        "%s, which is another worktree (to restore its files, add: -- %s)", name, name);
    memory_strings_add(&planner->plan->left_alone, line);
    return true;
}

static bool starts_git_folder(const struct planner *planner, const struct place *place,
                              const struct tree trees[VERSION_COUNT])
{
    if (place->must_go || place->policy != POLICY_RESTORE ||
        !compare_selects(planner->request->paths, place->path))
        return false;
    if (!place->git)
        return compare_is_git_folder(planner->request->run->repository, place->path);
    return strstr(place->path + strlen(place->git->path), "/modules/") &&
           (tree_is_repository(&trees[VERSION_TARGET]) ||
            tree_is_repository(&trees[VERSION_CURRENT]));
}

static bool visit_children(const struct planner *planner, struct place place,
                           const struct tree trees[VERSION_COUNT], struct outcome *outcome)
{
    bool is_left;
    if (!is_left_to_its_owner(planner, &place, trees, &is_left))
        return false;
    outcome->remains = is_left;
    if (is_left)
        return true;
    AUTO_GIT_PLAN struct git_plan git = {0};
    if (starts_git_folder(planner, &place, trees)) {
        if (!plan_git_begin(planner, place.path, place.versions, &git))
            return false;
        place.git = &git;
    }
    if (git.is_replaced)
        memory_strings_add(&planner->plan->conflicts, place.path);
    size_t positions[VERSION_COUNT] = {0};
    struct place child = {.git = place.git, .must_go = place.must_go};
    for (const char *name;
         (name = tree_next_name(trees, VERSION_COUNT, positions, child.versions.of));) {
        AUTO_FREE char *path = compare_child_path(place.path, name);
        child.path = path;
        struct outcome inner = {.remains = child.versions.of[VERSION_CURRENT] != NULL};
        if (!visit(planner, child, &inner))
            return false;
        outcome->is_written |= inner.is_written;
        outcome->remains |= inner.remains;
    }
    return true;
}

static bool enter(const struct planner *planner, struct place place, struct outcome *outcome)
{
    if (!tree_is_folder(place.versions.of[VERSION_TARGET]) &&
        !tree_is_folder(place.versions.of[VERSION_CURRENT]))
        return true;
    struct tree trees[VERSION_COUNT] = {0};
    bool succeeded = true;
    for (enum version version = 0; version < VERSION_COUNT && succeeded; version++)
        succeeded =
            tree_read(planner->store, place.versions.of[version], &trees[version], planner->error);
    if (succeeded)
        succeeded = visit_children(planner, place, trees, outcome);
    for (enum version version = 0; version < VERSION_COUNT; version++)
        tree_free(&trees[version]);
    return succeeded;
}

static bool plan_path(const struct planner *planner, const struct place *place,
                      struct outcome *outcome)
{
    const struct tree_entry *target = place->versions.of[VERSION_TARGET];
    const struct tree_entry *current = place->versions.of[VERSION_CURRENT];
    bool has_step = needs_step(planner, place);
    struct place inside = *place;
    inside.must_go |= has_step && target && !tree_is_folder(target);
    if (is_skipped(current)) { /* It is moved aside, so all of the target is needed. */
        inside.versions.of[VERSION_SOURCE] = NULL;
        inside.versions.of[VERSION_EARLIER] = NULL;
    }
    struct outcome content = {0};
    if (!enter(planner, inside, &content))
        return false;
    has_step |= content.is_written && !tree_is_folder(current);
    outcome->is_written = content.is_written;
    if (!has_step || (!target && content.remains))
        return true;
    if (place->policy != POLICY_OVERWRITE && has_changed_since(planner, &place->versions))
        memory_strings_add(&planner->plan->conflicts, place->path);
    compare_add(&planner->plan->steps, place->path, current, target);
    *outcome = (struct outcome){.is_written = target != NULL, .remains = target != NULL};
    return true;
}

static bool is_out_of_reach(const struct planner *planner, const struct place *place)
{
    const struct tree_entry *target = place->versions.of[VERSION_TARGET];
    const struct tree_entry *current = place->versions.of[VERSION_CURRENT];
    if (is_skipped(target) || (is_skipped(current) && (!target || current->skip == SKIP_MOUNT)))
        return true;
    if (place->must_go)
        return false;
    if (!target && is_skipped(place->versions.of[VERSION_SOURCE]))
        return true;
    return !compare_reaches(planner->request->paths, place->path);
}

/* In a git folder, a file can need a step though the change did not touch it: a loose ref, say. */
static bool is_settled(const struct place *place)
{
    if (place->must_go || !has_no_change_inside(&place->versions))
        return false;
    if (!place->git)
        return true;
    const char *relative = place->path + strlen(place->git->path) + 1;
    const bool holds_refs = path_within(relative, "refs") || path_within(relative, "logs");
    return !place->git->is_replaced && !(holds_refs && place->git->is_merged);
}

/* On entry, `outcome` is that of doing nothing. */
static bool visit(const struct planner *planner, struct place place, struct outcome *outcome)
{
    const char *temporary = planner->request->temporary_name;
    if (temporary && strcmp(basename(place.path), temporary) == 0) {
        place.policy = POLICY_OVERWRITE;
        place.versions.of[VERSION_TARGET] = NULL;
        return plan_path(planner, &place, outcome);
    }
    if (is_settled(&place) || is_out_of_reach(planner, &place))
        return true;
    if (place.git && !place.must_go) {
        if (!plan_git_policy(planner, place.git, place.path, &place.versions, &place.policy))
            return false;
    }
    if (place.policy == POLICY_LEAVE)
        return true;
    return plan_path(planner, &place, outcome);
}

bool plan_make(struct store *store, const struct plan_request *request, struct plan *out,
               struct error *error)
{
    const struct planner planner = {store, request, out, error};
    return enter(&planner, (struct place){.path = "", .versions = request->tops},
                 &(struct outcome){0});
}

bool plan_is_empty(const struct plan *plan)
{
    return plan->steps.count == 0 && plan->first_steps.count == 0;
}

static bool same_steps(const struct differences *a, const struct differences *b)
{
    for (size_t i = 0; i < a->count && i < b->count; i++) {
        const struct difference *x = &a->items[i];
        const struct difference *y = &b->items[i];
        if (strcmp(x->path, y->path) != 0 ||
            !tree_same_entry(x->has_new ? &x->new : NULL, y->has_new ? &y->new : NULL))
            return false;
    }
    return a->count == b->count;
}

bool plan_equals(const struct plan *a, const struct plan *b)
{
    return same_steps(&a->steps, &b->steps) && same_steps(&a->first_steps, &b->first_steps) &&
           a->conflicts.count == b->conflicts.count;
}

void plan_free(struct plan *plan)
{
    compare_free_differences(&plan->steps);
    compare_free_differences(&plan->first_steps);
    memory_strings_free(&plan->conflicts);
    memory_strings_free(&plan->git_changes);
    memory_strings_free(&plan->left_alone);
}
