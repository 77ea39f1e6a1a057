#include "common/text.h"
#include "launcher/git/protected_paths.h"
#include "launcher/review/git_clean.h"
#include "launcher/review/protect_record.h"

#include <regex.h>

enum { MAX_SCRIPT = 16 << 20, MAX_DEPTH = 16 };

/* Without its hooks, a push would send only pointers. Their message differs between versions. */
static bool is_lfs_hook(struct reader content)
{
    static const char PATTERN[] =
        "^#!/bin/sh\n"
        "command -v git-lfs >/dev/null 2>&1 \\|\\| \\{ (echo|printf) >&2( "
        "\"([^\"$`\\\\]|\\\\n)*\")+; exit 2; \\}\n"
        "git lfs (pre-push|post-checkout|post-commit|post-merge) \"\\$@\"\n$";
    char text[1024];
    if (!reader_to_string(content, text, sizeof text))
        return false;
    regex_t expression;
    if (regcomp(&expression, PATTERN, REG_EXTENDED | REG_NOSUB) != 0)
        return false;
    const bool matches = regexec(&expression, text, 0, NULL, 0) == 0;
    regfree(&expression);
    return matches;
}

/* Tells whether `path` has the content of a file that the command has not written. */
static bool is_copy_of(const struct git_scan *scan, const char *path, const char *reference)
{
    struct stat status;
    if (stat(reference, &status) < 0)
        return false;
    if (git_baseline_has_changed(scan->baseline, status.st_ctim))
        return false;
    AUTO_BUFFER struct buffer expected = {0};
    if (!path_read_file(reference, MAX_SCRIPT, &expected))
        return false;
    AUTO_BUFFER struct buffer found = {0};
    if (!path_read_file(path, MAX_SCRIPT, &found))
        return false;
    return reader_equals(buffer_bytes(&expected), buffer_bytes(&found));
}

static bool is_from_template(const struct git_scan *scan, const char *hook)
{
    AUTO_PROTECTED_PATHS struct protected_paths user = {0};
    protected_paths_add(&user, &(struct checkout){0}, scan->end->xdg, NULL);
    memory_strings_add(&user.templates, "/usr/share/git-core/templates");
    AUTO_PATH struct path target = {0};
    if (!path_resolve("/", hook, &target, NULL))
        return false;
    /* A link is no copy if a later run could change what it leads to. */
    if (target.links.count > 1 ||
        (target.links.count == 1 && !git_baseline_is_exempt(scan->baseline, target.text)))
        return false;
    if (git_baseline_is_in_volume(scan->baseline, target.text))
        return false;
    for (size_t i = 0; i < user.templates.count; i++) {
        AUTO_FREE char *reference =
            memory_format("%s/hooks/%s", user.templates.items[i], basename(hook));
        if (is_copy_of(scan, hook, reference))
            return true;
    }
    return false;
}

static bool is_harmless_hook(const struct git_scan *scan, const struct scanned_file *hook)
{
    if (text_ends_with(hook->path, ".sample") || strstr(basename(hook->path), ".disabled-"))
        return true;
    AUTO_BUFFER struct buffer content = {0};
    const bool is_read = git_scan_read(hook, MAX_SCRIPT, &content);
    if (is_read && is_lfs_hook(buffer_bytes(&content)))
        return true;
    return is_from_template(scan, hook->path);
}

void git_clean_hooks(struct git_scan *scan, const char *folder, bool is_new)
{
    AUTO_SCANNED_FILE struct scanned_file hooks = git_scan_file(scan, folder, "hooks", is_new);
    if (!S_ISDIR(hooks.status.st_mode) || git_baseline_is_exempt(scan->baseline, hooks.path))
        return;
    AUTO_STRINGS struct strings names = git_scan_names(scan, hooks.path);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_SCANNED_FILE struct scanned_file hook =
            git_scan_file(scan, hooks.path, names.items[i], hooks.is_suspect);
        if (hook.is_suspect && !is_harmless_hook(scan, &hook))
            git_scan_remove(scan, hook.path, "a hook");
    }
}

struct script_search {
    struct git_scan *scan;
    const char *tree;
    struct strings found;
};

static bool is_as_in_checkout(const struct script_search *search, const char *path)
{
    const char *checkout = search->scan->baseline->checkout;
    if (!checkout)
        return false;
    AUTO_FREE char *reference = memory_format("%s%s", checkout, path + strlen(search->tree));
    return is_copy_of(search->scan, path, reference);
}

static void add_found(struct script_search *search, const char *path)
{
    if (!memory_strings_have(&search->found, path))
        memory_strings_add(&search->found, path);
}

static void search_scripts(struct script_search *search, const char *folder, const char *name,
                           bool is_new, unsigned depth)
{
    AUTO_SCANNED_FILE struct scanned_file file = git_scan_file(search->scan, folder, name, is_new);
    if (!S_ISDIR(file.status.st_mode) || depth == MAX_DEPTH) {
        if (file.is_suspect && !is_as_in_checkout(search, file.path))
            add_found(search, file.path);
        return;
    }
    AUTO_STRINGS struct strings names = git_scan_names(search->scan, file.path);
    for (size_t i = 0; i < names.count; i++)
        search_scripts(search, file.path, names.items[i], file.is_suspect, depth + 1);
}

/* Goes down from the tree one name at a time, and stops at a symlink. */
static void search_path(struct script_search *search, const char *relative, bool is_new)
{
    AUTO_FREE char *folder = memory_string(search->tree);
    for (struct reader rest = reader_of(relative); rest.length > 0;) {
        const struct reader part = reader_item(&rest, '/');
        AUTO_FREE char *name = memory_format("%.*s", (int)part.length, part.data);
        if (strcmp(name, "..") == 0 || strcmp(name, ".git") == 0)
            return;
        if (!*name || strcmp(name, ".") == 0)
            continue;
        AUTO_SCANNED_FILE struct scanned_file file =
            git_scan_file(search->scan, folder, name, is_new);
        if (rest.length == 0 || !S_ISDIR(file.status.st_mode)) {
            search_scripts(search, folder, name, is_new, 0);
            return;
        }
        free(folder);
        folder = memory_string(file.path);
    }
}

static bool is_in_old_commit(struct git_scan *scan, struct protect_commits *commits,
                             const char *path)
{
    AUTO_SCANNED_FILE struct scanned_file file = git_scan_file(scan, "/", path + 1, true);
    AUTO_BUFFER struct buffer content = {0};
    if (!git_scan_read(&file, MAX_SCRIPT, &content))
        return false;
    const struct protect_file version = {
        .path = file.path, .mode = file.status.st_mode, .content = content};
    return protect_commits_origin(commits, NULL, &version) == ORIGIN_OLD_COMMIT;
}

/* A worktree of another branch has that branch's scripts. `protect` has recorded the old commits.
 */
static void drop_committed(struct script_search *search)
{
    AUTO_CHECKOUT struct checkout checkout = checkout_at(search->tree);
    AUTO_PROTECT_RECORD struct protect_record record = {0};
    if (!checkout.repository)
        return;
    if (!protect_record_read(search->scan->end->journal, &record, NULL))
        return;
    struct protect_repository repository = {.checkout = checkout};
    for (size_t i = 0; i < record.repository_count; i++) {
        const char *recorded = record.repositories[i].checkout.repository;
        if (recorded && strcmp(recorded, checkout.repository) == 0)
            repository.tips = record.repositories[i].tips;
    }
    if (repository.tips.count == 0)
        return;
    struct protect_commits *commits =
        protect_commits_open(&repository, record.search_path, search->scan->end->journal);
    AUTO_STRINGS struct strings found = search->found;
    search->found = (struct strings){0};
    for (size_t i = 0; i < found.count; i++) {
        if (!is_in_old_commit(search->scan, commits, found.items[i]))
            memory_strings_add(&search->found, found.items[i]);
    }
    protect_commits_close(commits);
}

struct strings git_clean_find_scripts(struct git_scan *scan, const char *tree, bool is_new)
{
    AUTO_STRINGS struct strings scripts = protected_paths_tree_scripts(tree, scan->end->xdg);
    struct script_search search = {.scan = scan, .tree = tree};
    for (size_t i = 0; i < scripts.count; i++)
        search_path(&search, scripts.items[i], is_new);
    if (search.found.count > 0)
        drop_committed(&search);
    return search.found;
}
