#include "launcher/snapshot/plan_refs.h"

#include "common/text.h"
#include "launcher/snapshot/git_state.h"
#include "launcher/snapshot/selection.h"

enum { SHORT_ID = 12, FILE_MODE = 0644 };

static const char STASH[] = "refs/stash";

struct merge {
    const struct planner *planner;
    struct git_plan *git;
    struct git_refs refs[VERSION_COUNT];
    struct git_refs packed; /* the new values of the refs that are restored; NULL for a deletion */
};

static bool same_value(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool is_symbolic(const char *value)
{
    return value && text_starts_with(value, "ref: ");
}

static char *describe(const struct merge *merge, const char *name, const char *from, const char *to)
{
    const struct snapshot_run *run = merge->planner->request->run;
    const bool is_own = strcmp(merge->git->path, run->repository) == 0;
    AUTO_FREE char *place =
        is_own ? memory_string("")
               : memory_format(" in %s", selection_relative(run, merge->git->path));
    if (!to)
        return memory_format("delete %s%s (now %.*s)", name, place, SHORT_ID, from);
    if (!from)
        return memory_format("create %s%s at %.*s", name, place, SHORT_ID, to);
    return memory_format("move %s%s from %.*s to %.*s", name, place, SHORT_ID, from, SHORT_ID, to);
}

static void restore_ref(struct merge *merge, const char *name, const char *from, const char *to)
{
    AUTO_FREE char *line = describe(merge, name, from, to);
    memory_strings_add(&merge->planner->plan->git_changes, line);
    MEMORY_APPEND(merge->packed.items, merge->packed.count,
                  (struct git_ref){memory_string(name), to ? memory_string(to) : NULL});
    memory_strings_add(&merge->git->restored_refs, name);
}

/* A branch that is gone is nobody's work, so it comes back whoever has it checked out. */
static bool belongs_to_another(const struct git_plan *git, const char *name, const char *value)
{
    if (!value)
        return false;
    if (memory_strings_have_sorted(&git->other_branches, name))
        return true;
    return memory_strings_have_sorted(&git->other_commits, value);
}

static void merge_ref(struct merge *merge, const char *name)
{
    struct plan *plan = merge->planner->plan;
    const char *target = git_state_ref(&merge->refs[VERSION_TARGET], name);
    const char *source = git_state_ref(&merge->refs[VERSION_SOURCE], name);
    const char *earlier = git_state_ref(&merge->refs[VERSION_EARLIER], name);
    const char *current = git_state_ref(&merge->refs[VERSION_CURRENT], name);
    const bool has_changed = !same_value(target, source) || !same_value(target, earlier);
    if (!has_changed || same_value(target, current) || is_symbolic(target) || is_symbolic(current))
        return;
    if (belongs_to_another(merge->git, name, current)) {
        AUTO_FREE char *line = memory_format("%s, which is another worktree's (it was %.*s)", name,
                                             SHORT_ID, target ? target : "not there");
        memory_strings_add(&plan->left_alone, line);
        return;
    }
    const bool has_changed_since = !same_value(current, source) && !same_value(current, earlier);
    if (has_changed_since && text_starts_with(name, "refs/remotes/"))
        return; /* Editors fetch in the background, and the newer value is the true one. */
    if (has_changed_since) {
        AUTO_FREE char *path = path_join(merge->git->path, name);
        memory_strings_add(&plan->conflicts, path);
    }
    restore_ref(merge, name, current, target);
}

static void merge_refs(struct merge *merge)
{
    AUTO_STRINGS struct strings names = {0};
    for (enum version version = VERSION_TARGET; version <= VERSION_EARLIER; version++) {
        for (size_t i = 0; i < merge->refs[version].count; i++)
            memory_strings_add(&names, merge->refs[version].items[i].name);
    }
    memory_strings_sort(&names);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (strcmp(name, STASH) != 0 && (i == 0 || strcmp(name, names.items[i - 1]) != 0))
            merge_ref(merge, name);
    }
}

static struct strings list_stashes(struct reader log)
{
    struct strings ids = {0};
    for (struct reflog_line line; git_state_next_reflog_line(&log, &line);) {
        AUTO_FREE char *id = memory_checked(strndup(line.new_id.data, line.new_id.length));
        memory_strings_add(&ids, id);
    }
    memory_strings_sort(&ids);
    return ids;
}

/* A stash's message starts with "WIP on BRANCH:" or "On BRANCH:". */
static bool is_stash_of_another(const struct git_plan *git, struct reader message)
{
    reader_skip(&message, "WIP ");
    if (!reader_skip(&message, "on "))
        return false;
    const struct reader name = reader_item(&message, ':');
    AUTO_FREE char *branch = memory_format("refs/heads/%.*s", (int)name.length, name.data);
    return memory_strings_have_sorted(&git->other_branches, branch);
}

/*
 * Appends those lines of the target's or the current stash log that stay. Sets `top` to the id of
 * the last one.
 */
static void merge_stash_lines(struct merge *merge, enum version version, struct reader log,
                              const struct strings ids[VERSION_COUNT], struct buffer *out,
                              char **top)
{
    for (struct reflog_line line; git_state_next_reflog_line(&log, &line);) {
        AUTO_FREE char *id = memory_checked(strndup(line.new_id.data, line.new_id.length));
        bool is_in[VERSION_COUNT];
        for (enum version other = 0; other < VERSION_COUNT; other++)
            is_in[other] = memory_strings_have_sorted(&ids[other], id);
        if (version == VERSION_CURRENT && is_in[VERSION_TARGET])
            continue;
        const bool was_added = is_in[VERSION_SOURCE] || is_in[VERSION_EARLIER];
        const bool was_dropped = !is_in[VERSION_SOURCE] || !is_in[VERSION_EARLIER];
        const bool stays = version == VERSION_TARGET
                               ? is_in[VERSION_CURRENT] || was_dropped
                               : !was_added || is_stash_of_another(merge->git, line.message);
        if (stays != is_in[VERSION_CURRENT]) {
            AUTO_FREE char *text =
                memory_format("%s the stash \"%.*s\"", stays ? "bring back" : "drop",
                              (int)line.message.length, line.message.data);
            memory_strings_add(&merge->planner->plan->git_changes, text);
            merge->git->rewrites_stash = true;
        }
        if (!stays)
            continue;
        buffer_add(out, line.whole.data, line.whole.length);
        buffer_add(out, "\n", 1);
        free(*top);
        *top = memory_string(id);
    }
}

static bool store_file(const struct planner *planner, struct reader content, struct tree_entry *out)
{
    *out = (struct tree_entry){.kind = TREE_FILE, .mode = FILE_MODE, .size = content.length};
    return objects_add(planner->store, content, &out->id, planner->error);
}

/* The stashes are a list that all worktrees share, so they are merged one by one. */
static bool merge_stashes(struct merge *merge)
{
    const struct planner *planner = merge->planner;
    struct buffer logs[VERSION_COUNT] = {0};
    struct strings ids[VERSION_COUNT] = {0};
    bool succeeded = true;
    for (enum version version = 0; version <= VERSION_CURRENT && succeeded; version++) {
        succeeded = git_state_file(planner->store, merge->git->folder.of[version],
                                   "logs/refs/stash", &logs[version], planner->error);
        ids[version] = list_stashes(buffer_bytes(&logs[version]));
    }
    AUTO_BUFFER struct buffer log = {0};
    AUTO_FREE char *top = NULL;
    merge_stash_lines(merge, VERSION_TARGET, buffer_bytes(&logs[VERSION_TARGET]), ids, &log, &top);
    merge_stash_lines(merge, VERSION_CURRENT, buffer_bytes(&logs[VERSION_CURRENT]), ids, &log,
                      &top);
    for (enum version version = 0; version < VERSION_COUNT; version++) {
        buffer_free(&logs[version]);
        memory_strings_free(&ids[version]);
    }
    if (!succeeded)
        return false;
    const char *current = git_state_ref(&merge->refs[VERSION_CURRENT], STASH);
    if (!merge->git->rewrites_stash && (!top || same_value(top, current)))
        return true;
    merge->git->rewrites_stash = true;
    MEMORY_APPEND(merge->packed.items, merge->packed.count,
                  (struct git_ref){memory_string(STASH), top ? memory_string(top) : NULL});
    memory_strings_add(&merge->git->restored_refs, STASH);
    return store_file(planner, buffer_bytes(&log), &merge->git->stash_log);
}

static int compare_refs(const void *a, const void *b)
{
    return strcmp(((const struct git_ref *)a)->name, ((const struct git_ref *)b)->name);
}

/* The header does not claim that tags are peeled, so git peels them itself. */
static void format_packed_refs(struct merge *merge, struct reader current, struct buffer *out)
{
    AUTO_GIT_REFS struct git_refs kept = {0};
    git_state_parse_packed_refs(current, &kept);
    struct git_refs *packed = &merge->packed;
    for (size_t i = 0; i < kept.count; i++) {
        const struct git_ref *ref = &kept.items[i];
        if (!memory_strings_have_sorted(&merge->git->restored_refs, ref->name))
            MEMORY_APPEND(packed->items, packed->count,
                          (struct git_ref){memory_string(ref->name), memory_string(ref->value)});
    }
    if (packed->count > 1)
        qsort(packed->items, packed->count, sizeof *packed->items, compare_refs);
    buffer_format(out, "# pack-refs with: sorted \n");
    for (size_t i = 0; i < packed->count; i++) {
        if (packed->items[i].value)
            buffer_format(out, "%s %s\n", packed->items[i].value, packed->items[i].name);
    }
}

static bool plan_packed_refs(struct merge *merge)
{
    const struct planner *planner = merge->planner;
    const struct tree_entry *folder = merge->git->folder.of[VERSION_CURRENT];
    AUTO_BUFFER struct buffer old_content = {0};
    if (!git_state_file(planner->store, folder, "packed-refs", &old_content, planner->error))
        return false;
    struct tree_entry old;
    bool exists;
    if (!tree_look_up(planner->store, folder, "packed-refs", &old, &exists, planner->error))
        return false;
    AUTO_BUFFER struct buffer content = {0};
    format_packed_refs(merge, buffer_bytes(&old_content), &content);
    struct tree_entry new;
    if (!store_file(planner, buffer_bytes(&content), &new))
        return false;
    if (exists && old.kind == TREE_FILE)
        new.mode = old.mode;
    AUTO_FREE char *path = path_join(merge->git->path, "packed-refs");
    compare_add(&planner->plan->first_steps, path, exists ? &old : NULL, &new);
    return true;
}

static bool merge_all(struct merge *merge)
{
    const struct planner *planner = merge->planner;
    for (enum version version = 0; version <= VERSION_CURRENT; version++) {
        if (!git_state_refs(planner->store, merge->git->folder.of[version], &merge->refs[version],
                            planner->error))
            return false;
    }
    merge_refs(merge);
    if (!merge_stashes(merge))
        return false;
    memory_strings_sort(&merge->git->restored_refs);
    if (!merge->git->is_merged || merge->packed.count == 0)
        return true;
    return plan_packed_refs(merge);
}

bool plan_refs(const struct planner *planner, struct git_plan *git)
{
    struct merge merge = {.planner = planner, .git = git};
    const bool succeeded = merge_all(&merge);
    for (enum version version = 0; version < VERSION_COUNT; version++)
        git_state_free_refs(&merge.refs[version]);
    git_state_free_refs(&merge.packed);
    return succeeded;
}
