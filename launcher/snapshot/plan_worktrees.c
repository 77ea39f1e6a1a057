#include "launcher/snapshot/plan_worktrees.h"

#include "common/text.h"
#include "launcher/snapshot/git_state.h"

#include <limits.h>

/* What all worktrees share. The rest of a git folder is its main worktree's. */
static const char *const SHARED_NAMES[] = {
    "branches", "common",    "config",  "description", "hooks", "info",
    "lfs",      "logs/refs", "objects", "packed-refs", "refs",  "reftable",
    "remotes",  "rr-cache",  "shallow", "worktrees",
};

/* Without one of these, a worktree cannot be used. */
static const char *const VITAL_NAMES[] = {"HEAD", "index", "gitdir", "commondir"};

static bool read_line(const struct planner *planner, const struct tree_entry *folder,
                      const char *name, char out[PATH_MAX])
{
    AUTO_BUFFER struct buffer content = {0};
    if (!git_state_file(planner->store, folder, name, &content, planner->error))
        return false;
    struct reader text = buffer_bytes(&content);
    if (!reader_to_string(reader_item(&text, '\n'), out, PATH_MAX))
        *out = '\0';
    return true;
}

static bool add_branch(const struct planner *planner, struct git_plan *git,
                       const struct tree_entry *folder)
{
    char head[PATH_MAX];
    if (!read_line(planner, folder, "HEAD", head))
        return false;
    if (text_starts_with(head, "ref: "))
        memory_strings_add(&git->other_branches, head + strlen("ref: "));
    /* HEAD is detached during a rebase, and this file names the branch. */
    if (!read_line(planner, folder, "rebase-merge/head-name", head))
        return false;
    if (*head)
        memory_strings_add(&git->other_branches, head);
    return true;
}

/* A worktree may have committed on a branch and left it. Its reflog then still has the commits. */
static bool add_commits(const struct planner *planner, struct git_plan *git, struct versions folder)
{
    AUTO_BUFFER struct buffer old = {0};
    AUTO_BUFFER struct buffer new = {0};
    if (!git_state_file(planner->store, folder.of[VERSION_TARGET], "logs/HEAD", &old,
                        planner->error))
        return false;
    if (!git_state_file(planner->store, folder.of[VERSION_CURRENT], "logs/HEAD", &new,
                        planner->error))
        return false;
    struct reader added = buffer_bytes(&new);
    struct reader start;
    if (!reader_take(&added, old.length, &start))
        return true;
    for (struct reflog_line line; git_state_next_reflog_line(&added, &line);) {
        AUTO_FREE char *id = memory_checked(strndup(line.new_id.data, line.new_id.length));
        const bool is_own_commit = line.message.length > 0 &&
                                   !reader_starts_with(line.message, "checkout:") &&
                                   !reader_starts_with(line.message, "reset:");
        if (is_own_commit)
            memory_strings_add(&git->other_commits, id);
    }
    return true;
}

static bool find_damage(const struct planner *planner, struct versions folder, bool *out)
{
    AUTO_TREE struct tree target = {0};
    AUTO_TREE struct tree source = {0};
    if (!tree_read(planner->store, folder.of[VERSION_TARGET], &target, planner->error))
        return false;
    if (!tree_read(planner->store, folder.of[VERSION_SOURCE], &source, planner->error))
        return false;
    *out = false;
    for (size_t i = 0; i < COUNT_OF(VITAL_NAMES); i++)
        *out |= tree_find(&target, VITAL_NAMES[i]) && !tree_find(&source, VITAL_NAMES[i]);
    return true;
}

static bool add_other(const struct planner *planner, struct git_plan *git, const char *name,
                      struct versions folder)
{
    bool is_damaged;
    if (!find_damage(planner, folder, &is_damaged))
        return false;
    MEMORY_APPEND(git->others, git->other_count,
                  (struct git_worktree){memory_string(name), is_damaged});
    for (enum version version = 0; version <= VERSION_CURRENT; version++) {
        if (!add_branch(planner, git, folder.of[version]))
            return false;
    }
    return add_commits(planner, git, folder);
}

/*
 * A worktree that the change made or removed is part of that change if it lies in the workspace. So
 * is a new one whose folder is gone, such as one in the sandbox's /tmp.
 */
static bool is_part_of_change(const struct planner *planner, struct versions folder, bool *out)
{
    const struct tree_entry *target = folder.of[VERSION_TARGET];
    const struct tree_entry *source =
        folder.of[VERSION_SOURCE] ? folder.of[VERSION_SOURCE] : folder.of[VERSION_EARLIER];
    *out = false;
    if (!target == !source)
        return true;
    char git_file[PATH_MAX];
    if (!read_line(planner, target ? target : source, "gitdir", git_file))
        return false;
    const bool is_gone = *git_file == '/' && access(git_file, F_OK) < 0;
    *out = path_within(git_file, planner->request->run->workspace) ||
           (!target && (is_gone || !*git_file));
    return true;
}

static bool add_linked(const struct planner *planner, struct git_plan *git,
                       const struct tree trees[VERSION_COUNT])
{
    size_t positions[VERSION_COUNT] = {0};
    struct versions folder;
    for (const char *name; (name = tree_next_name(trees, VERSION_COUNT, positions, folder.of));) {
        AUTO_FREE char *path = memory_format("%s/worktrees/%s", git->path, name);
        bool is_ours;
        if (!is_part_of_change(planner, folder, &is_ours))
            return false;
        if (is_ours || strcmp(path, planner->request->run->git_folder) == 0)
            continue;
        if (!add_other(planner, git, name, folder))
            return false;
    }
    return true;
}

static bool read_worktree_lists(const struct planner *planner, const struct git_plan *git,
                                struct tree trees[VERSION_COUNT])
{
    for (enum version version = 0; version <= VERSION_CURRENT; version++) {
        struct tree_entry list;
        bool exists;
        if (!tree_look_up(planner->store, git->folder.of[version], "worktrees", &list, &exists,
                          planner->error))
            return false;
        if (!tree_read(planner->store, exists ? &list : NULL, &trees[version], planner->error))
            return false;
    }
    return true;
}

bool plan_worktrees_find(const struct planner *planner, struct git_plan *git)
{
    const struct snapshot_run *run = planner->request->run;
    if (strcmp(git->path, run->repository) == 0 && strcmp(git->path, run->git_folder) != 0) {
        if (!add_other(planner, git, "", git->folder))
            return false;
    }
    struct tree trees[VERSION_COUNT] = {0};
    bool succeeded = read_worktree_lists(planner, git, trees);
    if (succeeded)
        succeeded = add_linked(planner, git, trees);
    for (enum version version = 0; version < VERSION_COUNT; version++)
        tree_free(&trees[version]);
    memory_strings_sort(&git->other_branches);
    memory_strings_sort(&git->other_commits);
    return succeeded;
}

static bool is_shared(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(SHARED_NAMES); i++) {
        if (path_within(path, SHARED_NAMES[i]))
            return true;
    }
    return strcmp(path, "logs") == 0;
}

static int compare_name(const void *name, const void *worktree)
{
    return strcmp(name, ((const struct git_worktree *)worktree)->name);
}

const struct git_worktree *plan_worktrees_owner(const struct git_plan *git, const char *path)
{
    const bool is_linked = text_starts_with(path, "worktrees/");
    if (git->other_count == 0 || (!is_linked && is_shared(path)))
        return NULL;
    const char *start = is_linked ? path + strlen("worktrees/") : "";
    AUTO_FREE char *name = memory_checked(strndup(start, strcspn(start, "/")));
    return bsearch(name, git->others, git->other_count, sizeof *git->others, compare_name);
}

/* Names with a leading dot do not count, as `rm -rf *` leaves them. */
static bool has_common_name(const struct tree *a, const struct tree *b)
{
    for (size_t i = 0; i < a->count; i++) {
        if (a->entries[i].name[0] != '.' && tree_find(b, a->entries[i].name))
            return true;
    }
    return false;
}

bool plan_worktrees_is_nested(const struct planner *planner, const struct tree trees[VERSION_COUNT],
                              bool *out)
{
    const struct tree_entry *pointer = tree_find(&trees[VERSION_TARGET], ".git");
    *out = false;
    if (!pointer || pointer->kind != TREE_FILE || pointer->size >= PATH_MAX)
        return true;
    if (!tree_same_entry(pointer, tree_find(&trees[VERSION_SOURCE], ".git")))
        return true;
    if (!has_common_name(&trees[VERSION_TARGET], &trees[VERSION_SOURCE]))
        return true;
    AUTO_BUFFER struct buffer content = {0};
    if (!objects_read(planner->store, &pointer->id, PATH_MAX, &content, planner->error))
        return false;
    buffer_add(&content, "", 1);
    const char *slash = strrchr(content.memory, '/');
    content.memory[slash ? slash - content.memory : 0] = '\0';
    *out = text_ends_with(content.memory, "/worktrees");
    return true;
}
