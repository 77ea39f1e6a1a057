#include "launcher/snapshot/plan_git.h"

#include "common/text.h"
#include "launcher/snapshot/git_state.h"
#include "launcher/snapshot/plan_refs.h"
#include "launcher/snapshot/plan_worktrees.h"

#include <limits.h>

/* git rewrites these in passing, and they hold nobody's work. */
static const char *const SCRATCH_NAMES[] = {"FETCH_HEAD", "ORIG_HEAD", "COMMIT_EDITMSG",
                                            "AUTO_MERGE", "gc.log",    "gitk.cache"};

static bool is_scratch(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(SCRATCH_NAMES); i++) {
        if (strcmp(basename(path), SCRATCH_NAMES[i]) == 0)
            return true;
    }
    return false;
}

static bool is_index(const char *path)
{
    return strcmp(basename(path), "index") == 0 && !path_within(path, "refs") &&
           !path_within(path, "logs");
}

static bool is_same_file(const struct planner *planner, const char *path,
                         const struct tree_entry *a, const struct tree_entry *b, bool *same)
{
    *same = tree_same_entry(a, b);
    if (*same || !is_index(path))
        return true;
    return git_state_same_index(planner->store, a, b, same, planner->error);
}

/* An interrupted or earlier restore leaves files of its own target, which are not the user's. */
static bool is_users_change(const struct planner *planner, const struct git_plan *git,
                            const struct difference *change, bool *out)
{
    const char *path = change->path + strlen(git->path) + 1;
    const struct tree_entry *current = change->has_new ? &change->new : NULL;
    const char *temporary = planner->request->temporary_name;
    *out = !is_scratch(path) && !tree_is_folder(current ? current : &change->old) &&
           !(temporary && strcmp(basename(path), temporary) == 0);
    for (enum version version = temporary ? VERSION_TARGET : VERSION_SOURCE;
         version < VERSION_CURRENT && *out; version++) {
        struct tree_entry entry;
        bool exists;
        bool same;
        if (!tree_look_up(planner->store, git->folder.of[version], path, &entry, &exists,
                          planner->error))
            return false;
        if (!is_same_file(planner, path, exists ? &entry : NULL, current, &same))
            return false;
        *out = !same;
    }
    return true;
}

static bool was_used_since(const struct planner *planner, const struct git_plan *git, bool *out)
{
    AUTO_DIFFERENCES struct differences changes = {0};
    if (!compare_folders(planner->store, git->path, git->folder.of[VERSION_SOURCE],
                         git->folder.of[VERSION_CURRENT], &changes, planner->error))
        return false;
    *out = false;
    for (size_t i = 0; i < changes.count && !*out; i++) {
        if (!is_users_change(planner, git, &changes.items[i], out))
            return false;
    }
    return true;
}

static bool find_object_change(const struct planner *planner, struct versions folder, bool *out)
{
    struct tree_entry objects[VERSION_CURRENT] = {0};
    for (enum version version = 0; version < VERSION_CURRENT; version++) {
        bool exists;
        if (!tree_look_up(planner->store, folder.of[version], "objects", &objects[version], &exists,
                          planner->error))
            return false;
    }
    *out = !tree_identical(&objects[VERSION_TARGET], &objects[VERSION_SOURCE]) ||
           !tree_identical(&objects[VERSION_TARGET], &objects[VERSION_EARLIER]);
    return true;
}

bool plan_git_begin(const struct planner *planner, const char *path, struct versions folder,
                    struct git_plan *out)
{
    *out = (struct git_plan){.path = path, .folder = folder};
    AUTO_TREE struct tree current = {0};
    if (!tree_read(planner->store, folder.of[VERSION_CURRENT], &current, planner->error))
        return false;
    out->is_intact = tree_is_repository(&current);
    bool was_used;
    if (!was_used_since(planner, out, &was_used))
        return false;
    if (!tree_is_folder(folder.of[VERSION_TARGET]) || !tree_is_folder(folder.of[VERSION_CURRENT])) {
        out->is_replaced = was_used;
        return true;
    }
    if (!plan_worktrees_find(planner, out))
        return false;
    out->is_merged = was_used || out->other_count > 0;
    if (!out->is_merged) {
        if (!find_object_change(planner, folder, &out->removes_objects))
            return false;
    }
    return plan_refs(planner, out);
}

static bool index_policy(const struct planner *planner, const struct git_plan *git,
                         struct versions *versions, enum plan_policy *out)
{
    bool is_like_current[VERSION_CURRENT];
    for (enum version version = 0; version < VERSION_CURRENT; version++) {
        if (!is_same_file(planner, "index", versions->of[version], versions->of[VERSION_CURRENT],
                          &is_like_current[version]))
            return false;
    }
    /* An index also names trees, so it must not outlast the objects that the change added. */
    if (is_like_current[VERSION_TARGET] && !git->removes_objects) {
        *out = POLICY_LEAVE;
        return true;
    }
    if (is_like_current[VERSION_TARGET] || is_like_current[VERSION_SOURCE] ||
        is_like_current[VERSION_EARLIER]) {
        *out = POLICY_OVERWRITE;
        return true;
    }
    bool is_unchanged;
    if (!is_same_file(planner, "index", versions->of[VERSION_TARGET], versions->of[VERSION_SOURCE],
                      &is_unchanged))
        return false;
    *out = is_unchanged ? POLICY_LEAVE : POLICY_RESTORE;
    return true;
}

/* A restored ref is in packed-refs, so its loose file goes. Symbolic and broken refs are files. */
static bool loose_ref_policy(const struct planner *planner, const struct git_plan *git,
                             const char *path, struct versions *versions, enum plan_policy *out)
{
    if (memory_strings_have_sorted(&git->restored_refs, path)) {
        versions->of[VERSION_TARGET] = NULL;
        *out = POLICY_OVERWRITE;
        return true;
    }
    const struct tree_entry *file = versions->of[VERSION_CURRENT] ? versions->of[VERSION_CURRENT]
                                                                  : versions->of[VERSION_TARGET];
    *out = POLICY_RESTORE_QUIETLY;
    if (!file || file->kind != TREE_FILE || file->size > PATH_MAX)
        return true;
    AUTO_BUFFER struct buffer content = {0};
    if (!objects_read(planner->store, &file->id, PATH_MAX, &content, planner->error))
        return false;
    AUTO_FREE char *value = git_state_parse_ref(buffer_bytes(&content));
    if (value && !text_starts_with(value, "ref: "))
        *out = POLICY_LEAVE;
    return true;
}

static enum plan_policy reflog_policy(const struct git_plan *git, const char *ref,
                                      struct versions *versions)
{
    if (strcmp(ref, "refs/stash") == 0 && git->rewrites_stash)
        versions->of[VERSION_TARGET] = git->stash_log.size > 0 ? &git->stash_log : NULL;
    if (memory_strings_have_sorted(&git->restored_refs, ref))
        return POLICY_OVERWRITE;
    const struct tree_entry *target = versions->of[VERSION_TARGET];
    const struct tree_entry *current = versions->of[VERSION_CURRENT];
    /* The log of a ref that stays is restored only if it was cut, as by `git reflog expire`. */
    const bool was_cut = target && (!current || current->size < target->size);
    return was_cut && strcmp(ref, "refs/stash") != 0 ? POLICY_RESTORE_QUIETLY : POLICY_LEAVE;
}

static bool has_folder(const struct versions *versions)
{
    return tree_is_folder(versions->of[VERSION_TARGET]) ||
           tree_is_folder(versions->of[VERSION_CURRENT]);
}

/* Any worktree may have written the config, or the tables that hold all refs of a reftable. */
static enum plan_policy shared_file_policy(const struct planner *planner,
                                           const struct git_plan *git, const char *path,
                                           const struct versions *versions)
{
    if (git->other_count == 0 || !git->is_intact || !versions->of[VERSION_CURRENT])
        return POLICY_RESTORE;
    if (!tree_same_entry(versions->of[VERSION_TARGET], versions->of[VERSION_SOURCE]) ||
        has_folder(versions)) {
        AUTO_FREE char *line = memory_format("%s/%s, which other worktrees share", git->path, path);
        memory_strings_add(&planner->plan->left_alone, line);
    }
    return POLICY_LEAVE;
}

static enum plan_policy merged_policy(const struct planner *planner, const struct git_plan *git,
                                      const char *path, struct versions *versions)
{
    if (strcmp(path, "objects/info/alternates") == 0)
        return POLICY_RESTORE;
    if (path_within(path, "objects") || path_within(path, "lfs") || path_within(path, "rr-cache"))
        return POLICY_NEVER_REMOVE;
    if (text_starts_with(path, "logs/refs/") && !has_folder(versions))
        return reflog_policy(git, path + strlen("logs/"), versions);
    if (path_within(path, "refs") || path_within(path, "logs/refs"))
        return versions->of[VERSION_TARGET] ? POLICY_RESTORE_QUIETLY : POLICY_NEVER_REMOVE;
    if (strcmp(path, "packed-refs") == 0)
        return POLICY_LEAVE;
    if (strcmp(path, "config") == 0 || strcmp(path, "reftable") == 0)
        return shared_file_policy(planner, git, path, versions);
    if (text_ends_with(path, "logs/HEAD") || strcmp(path, "info/refs") == 0)
        return POLICY_RESTORE_QUIETLY;
    return POLICY_RESTORE;
}

bool plan_git_policy(const struct planner *planner, const struct git_plan *git, const char *path,
                     struct versions *versions, enum plan_policy *out)
{
    const char *relative = path + strlen(git->path) + 1;
    const struct git_worktree *owner = plan_worktrees_owner(git, relative);
    if (git->is_replaced)
        *out = POLICY_OVERWRITE;
    else if (owner)
        *out = owner->is_damaged ? POLICY_RESTORE_MISSING : POLICY_LEAVE;
    else if (git->is_merged && text_starts_with(relative, "refs/") && !has_folder(versions))
        return loose_ref_policy(planner, git, relative, versions, out);
    else if (is_index(relative) && !has_folder(versions))
        return index_policy(planner, git, versions, out);
    else if (is_scratch(relative))
        *out = POLICY_RESTORE_QUIETLY;
    else
        *out = git->is_merged ? merged_policy(planner, git, relative, versions) : POLICY_RESTORE;
    return true;
}

void plan_git_free(struct git_plan *git)
{
    for (size_t i = 0; i < git->other_count; i++)
        free(git->others[i].name);
    free(git->others);
    memory_strings_free(&git->other_branches);
    memory_strings_free(&git->other_commits);
    memory_strings_free(&git->restored_refs);
}
