#include "launcher/diff/report.h"

#include "launcher/snapshot/git_state.h"
#include "launcher/util/path.h"

const char *report_relative(const struct report *report, const char *path)
{
    const struct snapshot_run *run = &report->selection->run;
    return strcmp(path, run->workspace) == 0 ? "." : selection_relative(run, path);
}

const char *report_type_name(const struct tree_entry *entry)
{
    static const char *const NAMES[] = {[TREE_FILE] = "file",
                                        [TREE_FOLDER] = "folder",
                                        [TREE_LINK] = "link",
                                        [TREE_FIFO] = "fifo",
                                        [TREE_SKIPPED] = "skipped"};
    return NAMES[entry->kind];
}

static struct file_change change_of(const struct report *report, const struct difference *item)
{
    const char *path = report_relative(report, item->path);
    struct file_change change = {CHANGE_MODIFIED, path, path, item->has_old ? &item->old : NULL,
                                 item->has_new ? &item->new : NULL};
    if (!change.old)
        change.status = CHANGE_ADDED;
    else if (!change.new)
        change.status = CHANGE_DELETED;
    else if (change.old->kind != change.new->kind)
        change.status = CHANGE_OF_TYPE;
    return change;
}

static const struct tree_entry *only_entry(const struct file_change *change)
{
    return change->old ? change->old : change->new;
}

static bool may_be_renamed(const struct file_change *change)
{
    if (change->status != CHANGE_ADDED && change->status != CHANGE_DELETED)
        return false;
    return only_entry(change)->kind == TREE_FILE || only_entry(change)->kind == TREE_LINK;
}

static int compare_contents(const struct file_change *a, const struct file_change *b, bool by_name)
{
    int order = (int)only_entry(a)->kind - (int)only_entry(b)->kind;
    if (order == 0)
        order = memcmp(&only_entry(a)->id, &only_entry(b)->id, sizeof(struct object_id));
    if (order == 0 && by_name)
        order = strcmp(basename(a->path), basename(b->path));
    return order;
}

static int compare_paths(const void *a, const void *b)
{
    const struct file_change *first = a;
    const struct file_change *second = b;
    const int order = strcmp(first->path, second->path);
    return order ? order : (int)second->status - (int)first->status;
}

/* Puts first the deleted files, then the added ones, each by content. */
static int compare_for_pairing(const void *a, const void *b, void *by_name)
{
    const struct file_change *first = a;
    const struct file_change *second = b;
    if (!may_be_renamed(first) || !may_be_renamed(second))
        return may_be_renamed(second) - may_be_renamed(first);
    if (first->status != second->status)
        return first->status == CHANGE_DELETED ? -1 : 1;
    const int order = compare_contents(first, second, *(const bool *)by_name);
    return order ? order : compare_paths(a, b);
}

/* Joins deleted and added files of the same content and, if `by_name`, the same last name. */
static void pair_renames(struct report *report, bool by_name)
{
    struct file_change *files = report->files;
    const size_t count = report->file_count;
    qsort_r(files, count, sizeof *files, compare_for_pairing, &by_name);
    size_t deleted_count = 0;
    while (deleted_count < count && may_be_renamed(&files[deleted_count]) &&
           files[deleted_count].old)
        deleted_count++;
    size_t kept = 0;
    for (size_t deleted = 0, added = deleted_count; deleted < deleted_count; deleted++) {
        int order = 1;
        for (; added < count && may_be_renamed(&files[added]); added++) {
            order = compare_contents(&files[deleted], &files[added], by_name);
            if (order <= 0)
                break;
        }
        if (order != 0) {
            files[kept++] = files[deleted];
            continue;
        }
        files[added].status = CHANGE_RENAMED;
        files[added].old_path = files[deleted].path;
        files[added++].old = files[deleted].old;
    }
    memmove(files + kept, files + deleted_count, (count - deleted_count) * sizeof *files);
    report->file_count -= deleted_count - kept;
}

static void list_files(struct report *report)
{
    const struct differences *differences = &report->comparison.files;
    report->file_count = differences->count;
    report->files = memory_zeroed((differences->count + 1) * sizeof *report->files);
    for (size_t i = 0; i < differences->count; i++)
        report->files[i] = change_of(report, &differences->items[i]);
    pair_renames(report, true);
    pair_renames(report, false);
    qsort(report->files, report->file_count, sizeof *report->files, compare_paths);
}

static bool list_git_folders(struct report *report, struct error *error)
{
    const struct differences *folders = &report->comparison.git_folders;
    for (size_t i = 0; i < folders->count; i++) {
        struct git_folder_change change = {.path = report_relative(report, folders->items[i].path)};
        const bool ok =
            git_events_list(&report->selection->store, &folders->items[i], &change.events, error);
        if (change.events.count > 0)
            MEMORY_APPEND(report->git_folders, report->git_folder_count, change);
        if (!ok)
            return false;
    }
    return true;
}

static int compare_differences(const void *a, const void *b)
{
    return strcmp(((const struct difference *)a)->path, ((const struct difference *)b)->path);
}

static bool list_skipped(struct report *report, const struct snapshot *end,
                         const struct strings *paths, struct error *error)
{
    struct selection *selection = report->selection;
    struct differences *skipped = &report->skipped;
    if (!compare_list_skipped(&selection->store, end, skipped, error))
        return false;
    if (!compare_list_skipped(&selection->store, &selection->snapshots.items[0], skipped, error))
        return false;
    if (skipped->count > 0)
        qsort(skipped->items, skipped->count, sizeof *skipped->items, compare_differences);
    size_t kept = 0;
    for (size_t i = 0; i < skipped->count; i++) {
        const struct difference item = skipped->items[i];
        const bool is_repeated = kept > 0 && strcmp(skipped->items[kept - 1].path, item.path) == 0;
        if (!is_repeated && compare_reaches(paths, item.path))
            skipped->items[kept++] = item;
        else
            free(item.path);
    }
    skipped->count = kept;
    return true;
}

/* Looks at the config from before the run, which git writes in just this form. */
static bool find_object_format(struct report *report, struct error *error)
{
    static const char SETTING[] = "objectformat = sha256";
    struct selection *selection = report->selection;
    if (!*selection->run.repository)
        return true;
    AUTO_TREE struct tree roots = {0};
    if (!tree_read(&selection->store, &selection->snapshots.items[0].top, &roots, error))
        return false;
    AUTO_FREE char *path = path_join(selection->run.repository, "config");
    for (size_t i = 0; i < roots.count; i++) {
        const struct tree_entry *root = &roots.entries[i];
        if (!path_within(selection->run.repository, root->name))
            continue;
        AUTO_BUFFER struct buffer config = {0};
        if (!git_state_file(&selection->store, root, path + strlen(root->name) + 1, &config, error))
            return false;
        if (memmem(buffer_bytes(&config).data, config.length, SETTING, strlen(SETTING)))
            report->is_sha256 = true;
    }
    return true;
}

bool report_build(struct selection *selection, const struct snapshot *end,
                  const struct strings *paths, struct report *out, struct error *error)
{
    *out = (struct report){.selection = selection};
    if (!compare_snapshots(&selection->store, &selection->run, &selection->snapshots.items[0], end,
                           paths, &out->comparison, error))
        return false;
    list_files(out);
    if (!list_git_folders(out, error))
        return false;
    if (!list_skipped(out, end, paths, error))
        return false;
    return find_object_format(out, error);
}

void report_free(struct report *report)
{
    for (size_t i = 0; i < report->git_folder_count; i++)
        git_events_free(&report->git_folders[i].events);
    free(report->git_folders);
    free(report->files);
    compare_free(&report->comparison);
    compare_free_differences(&report->skipped);
}
