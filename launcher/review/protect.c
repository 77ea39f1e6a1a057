#include "launcher/review/protect.h"

#include "common/text.h"
#include "launcher/review/protect_prompt.h"
#include "launcher/review/protect_restore.h"

enum { MAX_LISTED = 20, MAX_DIFF_LINES = 120, MEGABYTE = 1 << 20 };

enum outcome { OUTCOME_KEPT, OUTCOME_NAMED, OUTCOME_PUT_BACK, OUTCOME_FAILED };

struct change {
    const struct protect_file *before; /* NULL if it was added */
    const struct protect_file *now;    /* NULL if it was deleted */
    const struct protect_file *file;   /* one of those two */
    enum protect_origin origin;
    bool is_new_path; /* The protected path that holds it did not exist. */
    enum outcome outcome;
    bool is_answered;
    char *saved;
};

struct review {
    const struct review_end *end;
    const struct protect_record *record;
    struct change *changes; /* sorted by protected path, then by path */
    size_t count;
};

static void add_repository(struct protect_record *record, const struct review_start *start,
                           const char *path)
{
    AUTO_CHECKOUT struct checkout checkout = checkout_find(path, start->grants->home.text);
    if (!checkout.repository)
        return;
    for (size_t i = 0; i < record->repository_count; i++) {
        if (strcmp(record->repositories[i].checkout.root, checkout.root) == 0)
            return;
    }
    const struct protect_repository repository = {
        checkout, protect_commits_read_tips(&checkout, record->search_path, start->journal)};
    MEMORY_APPEND(record->repositories, record->repository_count, repository);
    checkout = (struct checkout){0};
}

static bool refuse_unread(const char *path, struct error *error)
{
    return error_set(error,
                     "cannot protect %s: it is unreadable, or past a limit (%d MiB in a file, %d "
                     "MiB in all, %d files in a folder).\nName it with --readonly or --write.",
                     path, PROTECT_MAX_FILE / MEGABYTE, PROTECT_MAX_BYTES / MEGABYTE,
                     PROTECT_MAX_ENTRIES);
}

bool protect_begin(const struct review_start *start, struct error *error)
{
    const struct protect_rules *rules = &start->layout->protect;
    if (rules->count == 0)
        return true;
    AUTO_PROTECT_RECORD struct protect_record record = {
        .workspace = memory_string(grants_workspace(start->grants)),
        .search_path = grants_search_path(start->grants),
        .files = protect_files_scan(rules, &(struct protect_files){0}),
        .is_strict = start->grants->config->settings.strict,
    };
    for (size_t i = 0; i < record.files.count; i++) {
        const struct protect_file *file = &record.files.items[i];
        if (file->is_unread)
            return refuse_unread(file->path, error);
        if (!file->path[file->root_length] || text_ends_with(file->path, "/.git"))
            add_repository(&record, start, file->path);
    }
    for (size_t i = 0; i < rules->count; i++) {
        if (rules->items[i].kind == PROTECT_PATH || rules->items[i].kind == PROTECT_SCRIPT)
            add_repository(&record, start, rules->items[i].pattern.base);
    }
    return protect_record_write(start->journal, &record, rules, error);
}

static char *root_of(const struct change *change)
{
    return memory_checked(strndup(change->file->path, change->file->root_length));
}

/* As in git, a folder that comes or goes is no change apart from its files. */
static void add_change(struct review *review, const struct protect_file *before,
                       const struct protect_file *now)
{
    struct change change = {before, now, now ? now : before, .origin = ORIGIN_UNCOMMITTED};
    if (protect_files_are_same(before, now))
        return;
    if (!(before && now) && S_ISDIR(change.file->mode) && !change.file->is_unread)
        return;
    AUTO_FREE char *root = root_of(&change);
    const struct protect_files *recorded = &review->record->files;
    change.is_new_path =
        !before && !protect_files_find(recorded, root) && !protect_files_any_inside(recorded, root);
    MEMORY_APPEND(review->changes, review->count, change);
}

static int compare_roots(const struct protect_file *a, const struct protect_file *b)
{
    if (a->root_length != b->root_length)
        return a->root_length < b->root_length ? -1 : 1;
    return strncmp(a->path, b->path, a->root_length);
}

/* Shorter protected paths come first, so a folder still comes before all that is in it. */
static int compare_changes(const void *a, const void *b)
{
    const struct protect_file *first = ((const struct change *)a)->file;
    const struct protect_file *second = ((const struct change *)b)->file;
    const int order = compare_roots(first, second);
    return order ? order : strcmp(first->path, second->path);
}

static void find_changes(struct review *review, const struct protect_files *now)
{
    const struct protect_files *before = &review->record->files;
    for (size_t i = 0; i < now->count; i++)
        add_change(review, protect_files_find(before, now->items[i].path), &now->items[i]);
    for (size_t i = 0; i < before->count; i++) {
        if (before->items[i].mode && !protect_files_find(now, before->items[i].path))
            add_change(review, &before->items[i], NULL);
    }
    if (review->count > 0)
        qsort(review->changes, review->count, sizeof *review->changes, compare_changes);
}

/* Returns the innermost checkout that holds the path, or NULL. */
static const struct protect_repository *repository_of(const struct protect_record *record,
                                                      const char *path)
{
    const struct protect_repository *found = NULL;
    for (size_t i = 0; i < record->repository_count; i++) {
        const char *root = record->repositories[i].checkout.root;
        if (path_within(path, root) && strcmp(path, root) != 0 &&
            (!found || path_within(root, found->checkout.root)))
            found = &record->repositories[i];
    }
    return found;
}

static void find_origins(struct review *review, const struct protect_repository *repository)
{
    struct protect_commits *commits = NULL;
    for (size_t i = 0; i < review->count; i++) {
        struct change *change = &review->changes[i];
        if (repository_of(review->record, change->file->path) != repository)
            continue;
        if (!commits)
            commits =
                protect_commits_open(repository, review->record->search_path, review->end->journal);
        change->origin = protect_commits_origin(commits, change->before, change->now);
    }
    protect_commits_close(commits);
}

/* Hooks that appear where git is set to look would run at the user's next git command. */
static enum outcome outcome_unasked(const struct change *change, bool is_strict)
{
    if (change->origin == ORIGIN_OLD_COMMIT)
        return OUTCOME_KEPT;
    if (is_strict)
        return OUTCOME_PUT_BACK;
    if (change->origin != ORIGIN_UNCOMMITTED || (change->is_new_path && !change->file->is_script))
        return OUTCOME_NAMED;
    return OUTCOME_PUT_BACK;
}

static const char *short_name(const struct review *review, const char *path)
{
    const size_t length = strlen(review->record->workspace);
    const bool is_inside = path_within(path, review->record->workspace) && path[length];
    return is_inside ? path + length + 1 : path;
}

static const char *kind_of(const struct change *change)
{
    if (!change->before)
        return "added";
    return change->now ? "modified" : "deleted";
}

static const char *origin_in_log(const struct change *change)
{
    static const char *const NAMES[] = {[ORIGIN_OLD_COMMIT] = "old-commit",
                                        [ORIGIN_NEW_COMMIT] = "new-commit",
                                        [ORIGIN_SPARSE] = "sparse",
                                        [ORIGIN_UNCOMMITTED] = "uncommitted"};
    if (change->origin == ORIGIN_UNCOMMITTED && change->is_new_path)
        return "new-path";
    return NAMES[change->origin];
}

static void print_change(const struct review *review, const struct change *change)
{
    static const char *const ORIGINS[] = {[ORIGIN_OLD_COMMIT] = "in an old commit",
                                          [ORIGIN_NEW_COMMIT] =
                                              "in a commit that is new since the run began",
                                          [ORIGIN_SPARSE] = "by a sparse checkout",
                                          [ORIGIN_UNCOMMITTED] = "uncommitted"};
    struct error name;
    text_for_terminal(short_name(review, change->file->path), name.text, sizeof name.text);
    fprintf(stderr, "  %s (%s, %s)\n", name.text, kind_of(change), ORIGINS[change->origin]);
}

static void print_rest(size_t count)
{
    if (count > MAX_LISTED)
        fprintf(stderr, "  and %zu more, NOT SHOWN\n", count - MAX_LISTED);
}

/* Shows the changes in one protected path that need an answer. Returns how many there are. */
static size_t show(const struct review *review, size_t first, size_t limit)
{
    size_t count = 0;
    size_t lines_left = MAX_DIFF_LINES;
    for (size_t i = first; i < limit; i++) {
        const struct change *change = &review->changes[i];
        if (change->origin == ORIGIN_OLD_COMMIT)
            continue;
        if (++count > MAX_LISTED)
            continue;
        AUTO_FREE char *root = root_of(change);
        if (count == 1)
            error_report("%s %s during the run, and can run code outside the sandbox:",
                         short_name(review, root), change->is_new_path ? "appeared" : "changed");
        print_change(review, change);
        protect_prompt_show(change->before, change->now, &lines_left);
    }
    print_rest(count);
    return count;
}

/* Asks once for each protected path. After an interrupt, all the rest is put back. */
static void ask(struct review *review)
{
    enum protect_answer answer = ANSWER_PUT_BACK;
    for (size_t first = 0, limit = 0; first < review->count; first = limit) {
        while (limit < review->count &&
               compare_roots(review->changes[first].file, review->changes[limit].file) == 0)
            limit++;
        if (answer != ANSWER_INTERRUPTED) {
            if (show(review, first, limit) == 0)
                continue;
            answer = protect_prompt_ask();
        }
        for (size_t i = first; i < limit; i++) {
            struct change *change = &review->changes[i];
            if (change->origin == ORIGIN_OLD_COMMIT)
                continue;
            change->outcome = answer == ANSWER_KEEP ? OUTCOME_KEPT : OUTCOME_PUT_BACK;
            change->is_answered = true;
        }
    }
}

static bool stays_a_folder(const struct change *change)
{
    return change->before && change->now && S_ISDIR(change->before->mode) &&
           S_ISDIR(change->now->mode) && !change->now->is_unread;
}

/* The user may have made a deleted file again while we were asking. */
static bool restore(struct change *change, struct protect_restorer *restorer, struct error *error)
{
    if (!change->now) {
        if (!protect_restore_clear(restorer, change->before->path, &change->saved, error))
            return false;
    }
    return protect_restore_file(restorer, change->before, error);
}

/* Clears the paths from the inside out, and fills them from the outside in. */
static bool put_back(struct review *review, struct protect_restorer *restorer, struct error *error)
{
    bool done = true;
    for (size_t i = review->count; i-- > 0;) {
        struct change *change = &review->changes[i];
        if (change->outcome != OUTCOME_PUT_BACK || !change->now || stays_a_folder(change))
            continue;
        if (protect_restore_clear(restorer, change->file->path, &change->saved, error)) {
            protect_restore_prune(review->record, change->file);
            continue;
        }
        change->outcome = OUTCOME_FAILED;
        done = false;
    }
    AUTO_BUFFER struct buffer notes = {0};
    for (size_t i = 0; i < review->count; i++) {
        struct change *change = &review->changes[i];
        if (change->outcome != OUTCOME_PUT_BACK)
            continue;
        protect_record_note(&notes, change->now, change->before);
        if (!change->before)
            continue;
        if (restore(change, restorer, error))
            continue;
        change->outcome = OUTCOME_FAILED;
        done = false;
    }
    protect_record_tell_later_runs(review->end->journal, &notes);
    return done;
}

/* What stays unseen also gets a `changed` record, like every such file that is not protected. */
static void log_changes(const struct review *review)
{
    AUTO_STRINGS struct strings named = {0};
    for (size_t i = 0; i < review->count; i++) {
        const struct change *change = &review->changes[i];
        if (change->outcome == OUTCOME_FAILED)
            continue;
        const struct audit_review record = {
            .kind = "protect",
            .path = change->file->path,
            .change = origin_in_log(change),
            .outcome = change->outcome == OUTCOME_PUT_BACK ? "restored" : "kept",
            .by = change->is_answered ? "terminal" : NULL,
            .saved = change->saved,
        };
        audit_review(review->end->audit, &record);
        AUTO_FREE char *root = root_of(change);
        if (change->outcome != OUTCOME_NAMED ||
            (named.count > 0 && strcmp(named.items[named.count - 1], root) == 0))
            continue;
        memory_strings_add(&named, root);
        audit_changed(review->end->audit, short_name(review, root));
    }
}

static void list_changes(const struct review *review, enum outcome outcome, const char *heading)
{
    size_t count = 0;
    for (size_t i = 0; i < review->count; i++) {
        if (review->changes[i].outcome != outcome)
            continue;
        if (++count == 1 && review->end->was_killed)
            error_report("run %s in %s was killed, and is reviewed now", review->end->run,
                         review->record->workspace);
        if (count == 1)
            error_report("%s", heading);
        if (count <= MAX_LISTED)
            print_change(review, &review->changes[i]);
    }
    print_rest(count);
}

static bool review_changes(struct review *review, struct error *error)
{
    const struct review_end *end = review->end;
    for (size_t i = 0; i < review->record->repository_count; i++)
        find_origins(review, &review->record->repositories[i]);
    for (size_t i = 0; i < review->count; i++)
        review->changes[i].outcome =
            outcome_unasked(&review->changes[i], review->record->is_strict);
    if (end->can_ask)
        ask(review);
    AUTO_FREE char *parent = memory_format("%s/saved/%s", end->xdg->state, end->run);
    struct protect_restorer restorer = {review->record, parent, NULL};
    const bool done = put_back(review, &restorer, error);
    log_changes(review);
    if (!end->quiet)
        list_changes(review, OUTCOME_NAMED,
                     "these protected files changed, and are kept. They can run code outside the "
                     "sandbox, so look first:");
    list_changes(review, OUTCOME_PUT_BACK, "these protected files are put back as they were:");
    if (restorer.folder)
        error_report("the versions that were replaced are saved in %s", restorer.folder);
    free(restorer.folder);
    return done;
}

static void forget_if_missing(struct protect_files *files, const char *folder)
{
    if (access(folder, F_OK) == 0)
        return;
    if (errno != ENOENT)
        return;
    for (size_t i = 0; i < files->count; i++) {
        if (path_within(files->items[i].path, folder))
            files->items[i].mode = 0;
    }
}

/* A project or a worktree that was removed or moved must not come back as a few files. */
static void forget_missing_trees(struct protect_record *record)
{
    for (size_t i = 0; i < record->rules.trees.count; i++)
        forget_if_missing(&record->files, record->rules.trees.items[i]);
    for (size_t i = 0; i < record->repository_count; i++) {
        if (record->repositories[i].checkout.is_linked)
            forget_if_missing(&record->files, record->repositories[i].checkout.root);
    }
}

bool protect_finish(const struct review_end *end, struct error *error)
{
    AUTO_PROTECT_RECORD struct protect_record record = {0};
    if (!protect_record_read(end->journal, &record, error))
        return false;
    if (record.rules.count == 0)
        return true;
    forget_missing_trees(&record);
    AUTO_PROTECT_FILES struct protect_files now = protect_files_scan(&record.rules, &record.files);
    struct review review = {.end = end, .record = &record};
    find_changes(&review, &now);
    const bool done = review_changes(&review, error);
    for (size_t i = 0; i < review.count; i++)
        free(review.changes[i].saved);
    free(review.changes);
    if (done) /* Another step may fail, and a second review must not undo what the user kept. */
        protect_record_remove(end->journal);
    return done;
}
