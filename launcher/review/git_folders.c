#include "launcher/review/git_folders.h"

#include "common/text.h"
#include "launcher/review/git_clean.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/vfs.h>

/* Past this length, the paths of the files in a git folder would be too long to check. */
enum { MAX_FOLDER_PATH = PATH_MAX - 2 * NAME_MAX, MAX_POINTER_FILE = 65536 };

enum task_kind {
    TASK_TREE, /* a folder of a working tree */
    TASK_GIT_FOLDER,
    TASK_INNER,   /* a folder inside a git folder */
    TASK_MODULES, /* one that is, or lies in, `modules` or `worktrees` */
};

struct task {
    enum task_kind kind;
    char *path;
    bool is_new; /* All of it may be the command's work, as a moved folder's files keep their times.
                  */
};

struct search {
    struct git_scan scan;
    struct task *tasks; /* a queue */
    size_t count;
    struct strings searched_trees; /* the tops of the searches for `.git` */
    struct strings checked;        /* the git folders that were checked as new, or as the user's */
    struct strings new_trees;      /* working trees whose scripts are still to be checked */
    dev_t counting_device; /* the latest one whose link counts were found to count subfolders */
};

static void add_task(struct search *search, enum task_kind kind, const char *path, bool is_new)
{
    MEMORY_APPEND(search->tasks, search->count, (struct task){kind, memory_string(path), is_new});
}

static bool is_searched(const struct search *search, const char *path)
{
    for (size_t i = 0; i < search->searched_trees.count; i++) {
        if (path_within(path, search->searched_trees.items[i]))
            return true;
    }
    return false;
}

static void add_tree(struct search *search, const char *tree)
{
    if (!git_baseline_is_writable(search->scan.baseline, tree) || is_searched(search, tree))
        return;
    memory_strings_add(&search->searched_trees, tree);
    add_task(search, TASK_TREE, tree, false);
}

static bool has_changed(const struct search *search, const char *path)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return true;
    return git_baseline_has_changed(search->scan.baseline, status.st_ctim);
}

static bool was_made_in_run(const struct search *search, const char *path)
{
    struct statx status;
    if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BTIME, &status) < 0)
        return true;
    if (!(status.stx_mask & STATX_BTIME))
        return true;
    const struct timespec birth = {status.stx_btime.tv_sec, status.stx_btime.tv_nsec};
    return git_baseline_has_changed(search->scan.baseline, birth);
}

/* A rename changes both a folder and its parent. So does ordinary work in a repository. */
static bool may_have_arrived(const struct search *search, const char *path)
{
    AUTO_FREE char *parent = memory_string(path);
    path_go_up(parent);
    return has_changed(search, path) && has_changed(search, parent);
}

/* Adds a folder that a new pointer leads to. One named `.git` was checked when it got that name. */
static void add_pointed_folder(struct search *search, const char *folder, bool is_new_pointer)
{
    const bool is_checked = text_ends_with(folder, "/.git") && is_searched(search, folder) &&
                            !may_have_arrived(search, folder);
    add_task(search, TASK_GIT_FOLDER, folder, is_new_pointer && !is_checked);
}

/* Reads a path as git does: all of the file but the line endings at its end. NULL on failure. */
static char *read_pointer(const struct scanned_file *file, const char *prefix)
{
    AUTO_BUFFER struct buffer content = {0};
    if (!git_scan_read(file, MAX_POINTER_FILE, &content))
        return NULL;
    struct reader text = buffer_bytes(&content);
    if (!reader_skip(&text, prefix) || reader_contains(text, '\0'))
        return NULL;
    while (text.length > 0 && strchr("\r\n", text.data[text.length - 1]))
        text.length--;
    return memory_format("%.*s", (int)text.length, text.data);
}

/* The host may add a worktree or a submodule here, of a repository that the command cannot write.
 */
static bool points_back(const char *folder, const char *tree)
{
    AUTO_CHECKOUT struct checkout checkout = checkout_at(tree);
    return checkout.repository && path_within(folder, checkout.repository);
}

/* An old pointer leads somewhere new if its target is replaced, or a folder above either is moved.
 */
static bool may_have_new_target(const struct search *search, const char *tree, const char *target)
{
    if (git_baseline_is_known(search->scan.baseline, target))
        return false;
    if (strstr(target, "/.git/modules/") || strstr(target, "/.git/worktrees/"))
        return false; /* These are checked with the repository that holds them. */
    return git_clean_is_tracked(&search->scan, tree);
}

/* The step `protect` looks after the scripts of a submodule that is still where it was. */
static bool is_known_submodule(const struct search *search, const char *tree)
{
    AUTO_CHECKOUT struct checkout checkout = checkout_at(tree);
    if (!checkout.repository || checkout.is_linked)
        return false;
    AUTO_FREE char *config = path_join(checkout.repository, "config");
    return git_baseline_is_exempt(search->scan.baseline, config) &&
           git_baseline_is_known(search->scan.baseline, checkout.repository);
}

static void check_git_file(struct search *search, const char *tree, const struct scanned_file *git)
{
    const struct git_baseline *baseline = search->scan.baseline;
    const bool is_link = S_ISLNK(git->status.st_mode);
    AUTO_FREE char *text = is_link ? memory_string(".git") : read_pointer(git, "gitdir: ");
    AUTO_PATH struct path target = {0};
    if (!text) { /* git stops at a file that is no pointer, such as the empty one in uv's cache. */
        if (git->is_suspect && git->status.st_size > 0)
            git_scan_remove(&search->scan, git->path, "a pointer that cannot be checked");
        return;
    }
    const bool is_plain = git_scan_resolve(&search->scan, tree, text, &target);
    bool is_new = git->is_suspect;
    for (size_t i = 0; i < target.links.count; i++)
        is_new = is_new || (git_baseline_is_writable(baseline, target.links.items[i]) &&
                            has_changed(search, target.links.items[i]));
    const bool is_ours = target.text && git_baseline_is_writable(baseline, target.text);
    const bool is_safe = is_plain && (is_ours || points_back(target.text, tree));
    if (is_new && !is_safe) {
        git_scan_remove(&search->scan, git->path, "a pointer to another repository");
        return;
    }
    if (is_ours && target.exists)
        add_pointed_folder(search, target.text,
                           is_new || may_have_new_target(search, tree, target.text));
    if (is_new && !is_known_submodule(search, tree))
        memory_strings_add(&search->new_trees, tree);
}

/*
 * A clone that the user had in the workspace is not on record, and loses its settings if it is
 * taken for new. So a doubt counts against it only if the enclosing repository would enter it.
 */
static bool is_new_clone(struct search *search, const char *tree, const char *git)
{
    if (git_baseline_is_known(search->scan.baseline, git))
        return false;
    if (may_have_arrived(search, git)) {
        if (was_made_in_run(search, git) ||
            memory_strings_have(&search->scan.baseline->writable, tree))
            return true;
        return git_clean_is_tracked(&search->scan, tree);
    }
    if (!search->scan.baseline->checkout) /* No earlier run has searched this workspace. */
        return git_clean_is_tracked(&search->scan, tree);
    AUTO_STRINGS struct strings scripts = git_clean_find_scripts(&search->scan, tree, false);
    return scripts.count > 0 && git_clean_is_tracked(&search->scan, tree);
}

static void check_dot_git(struct search *search, const char *tree)
{
    if (strlen(tree) > MAX_FOLDER_PATH) {
        AUTO_FREE char *path = path_join(tree, ".git");
        git_scan_remove(&search->scan, path, "a repository that is too deep to check");
        return;
    }
    AUTO_SCANNED_FILE struct scanned_file git = git_scan_file(&search->scan, tree, ".git", false);
    if (!S_ISDIR(git.status.st_mode)) {
        if (git.status.st_mode)
            check_git_file(search, tree, &git);
        return;
    }
    const bool is_new = is_new_clone(search, tree, git.path);
    add_task(search, TASK_GIT_FOLDER, git.path, is_new);
    if (is_new)
        memory_strings_add(&search->new_trees, tree);
}

struct listed_folder {
    const struct task *task;
    bool has_dot_git;
    struct strings links;
    struct strings folders;
};

static void on_entry(const char *name, unsigned char type, void *context)
{
    struct listed_folder *folder = context;
    const bool is_tree = folder->task->kind == TASK_TREE;
    if (is_tree && strcasecmp(name, ".git") == 0) /* The file system may ignore case. */
        folder->has_dot_git = true;
    if (type == DT_DIR)
        memory_strings_add(&folder->folders, name);
    else if (type == DT_LNK && !is_tree)
        memory_strings_add(&folder->links, name);
}

/* These file systems give a folder two links, and one more for each subfolder. Others may not. */
static bool has_no_subfolder(struct search *search, const char *folder, const struct stat *status)
{
    if (!S_ISDIR(status->st_mode) || status->st_nlink != 2)
        return false;
    if (status->st_dev == search->counting_device)
        return true;
    struct statfs system;
    if (statfs(folder, &system) < 0)
        return false;
    if (system.f_type != EXT4_SUPER_MAGIC && system.f_type != XFS_SUPER_MAGIC &&
        system.f_type != TMPFS_MAGIC)
        return false;
    search->counting_device = status->st_dev;
    return true;
}

static void search_tree(struct search *search, const struct task *task)
{
    struct stat status;
    if (lstat(task->path, &status) < 0)
        status = (struct stat){0};
    if (strlen(task->path) <= MAX_FOLDER_PATH && has_no_subfolder(search, task->path, &status)) {
        check_dot_git(search, task->path); /* Listing its files would only take time. */
        return;
    }
    struct listed_folder folder = {.task = task};
    git_scan_list(&search->scan, task->path, on_entry, &folder);
    if (folder.has_dot_git)
        check_dot_git(search, task->path);
    for (size_t i = 0; i < folder.folders.count; i++) {
        AUTO_FREE char *path = path_join(task->path, folder.folders.items[i]);
        add_task(search, TASK_TREE, path, false);
    }
    memory_strings_free(&folder.folders);
}

static bool has_file(struct search *search, const char *folder, const char *name)
{
    AUTO_SCANNED_FILE struct scanned_file file = git_scan_file(&search->scan, folder, name, false);
    return file.status.st_mode != 0;
}

static bool looks_like_git_folder(struct search *search, const char *folder)
{
    if (!has_file(search, folder, "HEAD"))
        return false;
    return has_file(search, folder, "objects") || has_file(search, folder, "commondir");
}

/* At the top of a git folder, other programs keep folders too, and some of those hold worktrees. */
static bool is_used_by_git(const char *name)
{
    static const char *const NAMES[] = {"info",     "lfs",          "logs",         "modules",
                                        "objects",  "rebase-apply", "rebase-merge", "refs",
                                        "reftable", "rr-cache",     "sequencer",    "worktrees"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (strcmp(name, NAMES[i]) == 0)
            return true;
    }
    return false;
}

static void add_subfolder(struct search *search, const struct task *parent, const char *name)
{
    if (parent->kind == TASK_GIT_FOLDER && !is_used_by_git(name))
        return;
    AUTO_SCANNED_FILE struct scanned_file folder =
        git_scan_file(&search->scan, parent->path, name, parent->is_new);
    if (git_baseline_is_exempt(search->scan.baseline, folder.path))
        return;
    if (strlen(folder.path) > MAX_FOLDER_PATH) {
        git_scan_remove(&search->scan, folder.path, "a folder that is too deep to check");
        return;
    }
    enum task_kind kind = parent->kind;
    if (kind == TASK_GIT_FOLDER)
        kind = strcmp(name, "modules") == 0 || strcmp(name, "worktrees") == 0 ? TASK_MODULES
                                                                              : TASK_INNER;
    else if (kind == TASK_MODULES && looks_like_git_folder(search, folder.path))
        kind = TASK_GIT_FOLDER;
    /* A link that was made in the folder, or moved there, would have changed the folder's ctime. */
    if (kind == TASK_INNER && !folder.is_suspect &&
        has_no_subfolder(search, folder.path, &folder.status))
        return;
    add_task(search, kind, folder.path, folder.is_suspect);
}

/* git follows a symlink both to read its settings, and to write a file such as a reflog. */
static void search_inner(struct search *search, const struct task *task)
{
    struct listed_folder folder = {.task = task};
    git_scan_list(&search->scan, task->path, on_entry, &folder);
    for (size_t i = 0; i < folder.links.count; i++) {
        AUTO_SCANNED_FILE struct scanned_file link =
            git_scan_file(&search->scan, task->path, folder.links.items[i], task->is_new);
        if (link.is_suspect)
            git_scan_remove(&search->scan, link.path, "a symbolic link");
    }
    /* A submodule's name may lead through a folder that only looks like another submodule. */
    const bool is_module = task->kind == TASK_GIT_FOLDER && strstr(task->path, "/modules/");
    const struct task as_modules = {TASK_MODULES, task->path, task->is_new};
    for (size_t i = 0; i < folder.folders.count; i++)
        add_subfolder(search, is_module ? &as_modules : task, folder.folders.items[i]);
    memory_strings_free(&folder.links);
    memory_strings_free(&folder.folders);
}

/* Returns the repository that holds this folder as a worktree's entry, or NULL. */
static char *find_owner(const char *folder)
{
    AUTO_FREE char *above = memory_string(folder);
    path_go_up(above);
    if (strcmp(basename(above), "worktrees") != 0)
        return NULL;
    path_go_up(above);
    return memory_string(above);
}

/* Returns the folder from which git takes the config, hooks and objects. */
static char *check_commondir(struct search *search, const struct task *task)
{
    AUTO_SCANNED_FILE struct scanned_file file =
        git_scan_file(&search->scan, task->path, "commondir", task->is_new);
    AUTO_FREE char *owner = find_owner(task->path);
    if (!owner || !file.status.st_mode) {
        if (file.is_suspect)
            git_scan_remove(&search->scan, file.path, "a pointer to another repository");
        return memory_string(task->path);
    }
    add_pointed_folder(search, owner, task->is_new);
    if (!file.is_suspect)
        return memory_string(owner);
    AUTO_FREE char *text = read_pointer(&file, "");
    if (!text)
        git_scan_remove(&search->scan, file.path, "a pointer that cannot be checked");
    else if (strcmp(text, "../..") != 0 && strcmp(text, owner) != 0)
        git_scan_rewrite(&search->scan, file.path, reader_of(text), reader_of("../..\n"),
                         "a pointer to another repository");
    return memory_string(owner);
}

/* To fetch or to receive a push, git runs itself in each repository that it borrows objects from.
 */
static bool follow_alternates(struct search *search, const char *objects, struct reader lines)
{
    while (lines.length > 0) {
        const struct reader line = reader_item(&lines, '\n');
        if (line.length == 0 || reader_starts_with(line, "#"))
            continue;
        char text[PATH_MAX];
        if (!reader_to_string(line, text, sizeof text))
            return false;
        AUTO_PATH struct path target = {0};
        if (!git_scan_resolve(&search->scan, objects, text, &target))
            return false;
        if (*text == '"')
            return false;
        if (!git_baseline_is_writable(search->scan.baseline, target.text))
            continue;
        path_go_up(target.text);
        if (!text_ends_with(target.text, "/.git") &&
            !git_baseline_is_known(search->scan.baseline, target.text))
            return false;
        add_pointed_folder(search, target.text, true);
    }
    return true;
}

static void check_alternates(struct search *search, const struct task *task)
{
    AUTO_FREE char *objects = path_join(task->path, "objects");
    AUTO_FREE char *info = path_join(objects, "info");
    AUTO_SCANNED_FILE struct scanned_file file =
        git_scan_file(&search->scan, info, "alternates", true);
    if (!file.is_suspect)
        return;
    if (!task->is_new && !has_changed(search, file.path) && !has_changed(search, info) &&
        !has_changed(search, objects))
        return;
    AUTO_BUFFER struct buffer content = {0};
    bool is_harmless = git_scan_read(&file, MAX_POINTER_FILE, &content);
    if (is_harmless)
        is_harmless = follow_alternates(search, objects, buffer_bytes(&content));
    if (!is_harmless)
        git_scan_remove(&search->scan, file.path, "a pointer to another repository");
}

static void check_git_folder(struct search *search, struct task *task)
{
    struct git_scan *scan = &search->scan;
    if (git_baseline_is_exempt(scan->baseline, task->path))
        return;
    if (strlen(task->path) > MAX_FOLDER_PATH + strlen("/.git")) {
        git_scan_remove(scan, task->path, "a repository that is too deep to check");
        return;
    }
    if (git_baseline_is_known(scan->baseline, task->path))
        task->is_new = false;
    AUTO_FREE char *as_new = memory_format("new %s", task->path);
    const char *label = task->is_new ? as_new : task->path;
    if (memory_strings_have(&search->checked, as_new) ||
        memory_strings_have(&search->checked, label))
        return;
    memory_strings_add(&search->checked, label);

    search_inner(search, task);
    AUTO_FREE char *common = check_commondir(search, task);
    git_clean_config(scan, task->path, task->is_new);
    git_clean_hooks(scan, task->path, task->is_new);
    git_clean_state(scan, task->path, task->is_new);
    check_alternates(search, task);
    git_clean_index(scan, task->path, common, task->is_new);
    AUTO_PATH struct path tree = {0};
    if (!checkout_read_path_file(task->path, "gitdir", "", &tree))
        return;
    path_go_up(tree.text);
    add_tree(search, tree.text);
}

/* git looks for a repository in the folder where it starts and above, and takes a bare one too. */
static void add_writable_folder(struct search *search, const char *folder)
{
    const struct git_baseline *baseline = search->scan.baseline;
    const bool is_git_folder = looks_like_git_folder(search, folder);
    if (is_git_folder)
        add_task(search, TASK_GIT_FOLDER, folder, true);
    const bool is_in_checkout = baseline->checkout && path_within(folder, baseline->checkout);
    if (is_in_checkout || is_git_folder || has_file(search, folder, ".git"))
        add_tree(search, folder);
}

static void run_tasks(struct search *search)
{
    for (size_t i = 0; i < search->count; i++) {
        struct task task = search->tasks[i];
        if (task.kind == TASK_TREE)
            search_tree(search, &task);
        else if (task.kind == TASK_GIT_FOLDER)
            check_git_folder(search, &task);
        else
            search_inner(search, &task);
        free(task.path);
    }
    free(search->tasks);
}

bool git_folders_begin(const struct review_start *start, struct error *error)
{
    return git_baseline_record(start, error);
}

bool git_folders_finish(const struct review_end *end, struct error *error)
{
    AUTO_GIT_BASELINE struct git_baseline baseline = {0};
    if (!git_baseline_load(end->journal, &baseline, error))
        return false;
    struct search search = {.scan = {.end = end, .baseline = &baseline}};
    for (size_t i = 0; i < baseline.writable.count; i++)
        add_writable_folder(&search, baseline.writable.items[i]);
    run_tasks(&search);
    /* Which files are scripts depends on the configs, which are clean by now. */
    for (size_t i = 0; i < search.new_trees.count; i++) {
        AUTO_STRINGS struct strings scripts =
            git_clean_find_scripts(&search.scan, search.new_trees.items[i], true);
        for (size_t j = 0; j < scripts.count; j++)
            git_scan_remove(&search.scan, scripts.items[j], "a script");
    }
    memory_strings_free(&search.searched_trees);
    memory_strings_free(&search.checked);
    memory_strings_free(&search.new_trees);
    return git_scan_finish(&search.scan, error);
}
