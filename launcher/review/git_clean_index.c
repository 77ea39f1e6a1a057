#include "common/text.h"
#include "launcher/git/index.h"
#include "launcher/review/git_clean.h"
#include "launcher/review/git_query.h"

enum { MAX_LISTING = 512 << 20 };

static bool has_suspect_index(struct git_scan *scan, const char *folder, bool is_new)
{
    AUTO_STRINGS struct strings names = git_scan_names(scan, folder);
    if (!memory_strings_have(&names, "index"))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        if (strcmp(names.items[i], "index") != 0 &&
            !text_starts_with(names.items[i], "sharedindex."))
            continue;
        AUTO_SCANNED_FILE struct scanned_file file =
            git_scan_file(scan, folder, names.items[i], is_new);
        if (file.is_suspect)
            return true;
    }
    return false;
}

/* The folder is named outright, as the pointers that lead to it may be false. */
static void set_git_folder(struct git_query *query, const char *folder)
{
    for (size_t i = 0; i < query->environment.count; i++) {
        char **variable = &query->environment.items[i];
        if (!text_starts_with(*variable, "GIT_DIR="))
            continue;
        free(*variable);
        *variable = memory_format("GIT_DIR=%s", folder);
    }
}

static bool list_index(const struct git_query *query, struct buffer *out, struct error *error)
{
    if (git_query_run(query, (const char *[]){"ls-files", "-z", "--sparse", NULL}, MAX_LISTING, out,
                      error))
        return true;
    buffer_free(out); /* --sparse needs git 2.35. */
    return git_query_run(query, (const char *[]){"ls-files", "-z", NULL}, MAX_LISTING, out, error);
}

void git_clean_index(struct git_scan *scan, const char *folder, const char *common, bool is_new)
{
    if (!has_suspect_index(scan, folder, is_new))
        return;
    AUTO_CHECKOUT struct checkout checkout = {memory_string(folder), memory_string(common), false};
    AUTO_GIT_QUERY struct git_query query = {0};
    struct error error;
    AUTO_BUFFER struct buffer listing = {0};
    bool is_listed =
        git_query_open(&checkout, scan->baseline->search_path, scan->end->journal, &query, &error);
    if (!query.program) /* The host has no git to mislead. */
        return;
    set_git_folder(&query, folder);
    if (is_listed)
        is_listed = list_index(&query, &listing, &error);
    AUTO_FREE char *index = path_join(folder, "index");
    if (!is_listed) {
        error_report("%s changed, and could not be checked: %s", index, error.text);
        return;
    }
    for (struct reader rest = buffer_bytes(&listing); rest.length > 0;) {
        if (!git_index_leaves_the_tree(reader_item(&rest, '\0')))
            continue;
        git_scan_remove(
            scan, index,
            "an index with paths outside the working tree (`git reset` makes a new one)");
        return;
    }
}

/* An answer that cannot be had counts as yes. */
static bool is_tracked_in(const struct git_scan *scan, const struct checkout *checkout,
                          const char *path)
{
    if (!checkout->repository)
        return git_baseline_is_writable(scan->baseline, checkout->root);
    AUTO_GIT_QUERY struct git_query query = {0};
    if (!git_query_open(checkout, scan->baseline->search_path, scan->end->journal, &query, NULL))
        return true;
    AUTO_BUFFER struct buffer output = {0};
    if (!git_query_run(&query, (const char *[]){"ls-files", "--", path, NULL}, MAX_LISTING, &output,
                       NULL))
        return true;
    if (output.length > 0)
        return true;
    const char *const history[] = {"rev-list",       "-1", "--all", "--reflog",
                                   "--full-history", "--", path,    NULL};
    if (!git_query_run(&query, history, MAX_LISTING, &output, NULL))
        return true;
    return output.length > 0;
}

bool git_clean_is_tracked(const struct git_scan *scan, const char *tree)
{
    AUTO_FREE char *above = memory_string(tree);
    while (path_go_up(above)) {
        AUTO_CHECKOUT struct checkout checkout = checkout_at(above);
        if (!checkout.root)
            continue;
        const char *relative = tree + strlen(above);
        if (is_tracked_in(scan, &checkout, relative + (*relative == '/')))
            return true;
    }
    return false;
}
