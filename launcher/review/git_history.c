#include "launcher/review/git_history.h"

#include "launcher/review/git_query.h"
#include "launcher/util/sha256.h"

#include <time.h>

/* For each checkout, the paths that were last searched for in vain. The number is the version. */
#define SEARCHES "history-searches-1"
#define MAX_COMMITS "5000"

enum { MAX_PATHS = 200, MAX_OUTPUT = 16 * 1024 * 1024, SEARCH_LASTS_SECONDS = 24 * 60 * 60 };

static struct strings list_hidden(const struct grants *grants, const char *root)
{
    struct strings paths = {0};
    AUTO_FREE char *dot_git = path_join(root, ".git");
    GRANTS_EACH(grant, &grants->hide) {
        const char *path = grant->path.text;
        if (!grant->path.exists || !path_within(path, root) || strcmp(path, root) == 0)
            continue;
        if (paths.count == MAX_PATHS || path_within(path, dot_git))
            continue;
        if (!grants_override(grants, path, true))
            memory_strings_add(&paths, path + strlen(root) + 1);
    }
    return paths;
}

/* Returns the option that ends a walk of the history after MAX_COMMITS. */
static char *age_limit(const struct git_query *query)
{
    static const char SKIP[] = "--skip=" MAX_COMMITS;
    AUTO_BUFFER struct buffer output = {0};
    git_query_run(query, (const char *[]){"rev-list", "--all", SKIP, "-1", "--timestamp", NULL},
                  MAX_OUTPUT, &output, NULL);
    struct reader line = buffer_bytes(&output);
    struct reader seconds = reader_of("0");
    reader_until(&line, ' ', &seconds);
    return memory_format("--max-age=%.*s", (int)seconds.length, seconds.data);
}

/* Returns a file at or under one of the paths that a recent commit changed, or NULL. */
static char *search(const struct grants *grants, const struct checkout *checkout,
                    const struct strings *paths)
{
    AUTO_FREE char *search_path = grants_search_path(grants);
    AUTO_GIT_QUERY struct git_query query = {0};
    if (!git_query_open(checkout, search_path, grants->config->xdg.state, &query, NULL))
        return NULL;
    AUTO_FREE char *limit = age_limit(&query);
    const char *const start[] = {
        "log",          "--all",          "-1",          limit, "--name-only", "-z", "--format=",
        "--no-renames", "--full-history", "--no-merges", "--"};
    AUTO_STRINGS struct strings words = {0};
    for (size_t i = 0; i < COUNT_OF(start); i++)
        memory_strings_add(&words, start[i]);
    memory_strings_add_all(&words, paths);
    AUTO_BUFFER struct buffer output = {0};
    git_query_run(&query, (const char *const *)words.items, MAX_OUTPUT, &output, NULL);
    struct reader rest = buffer_bytes(&output);
    struct reader file;
    if (!reader_until(&rest, '\0', &file))
        return NULL;
    return memory_string(file.data);
}

static bool was_searched(const char *folder, const char *name, struct reader paths)
{
    AUTO_FREE char *record = path_join(folder, name);
    struct stat status;
    if (stat(record, &status) < 0)
        return false;
    if (time(NULL) - status.st_mtime > SEARCH_LASTS_SECONDS)
        return false;
    AUTO_BUFFER struct buffer recorded = {0};
    if (!path_read_file(record, MAX_OUTPUT, &recorded))
        return false;
    return reader_equals(buffer_bytes(&recorded), paths);
}

/* Most hidden files were never committed, and a search at every start would slow those runs. */
static char *search_unless_done(const struct grants *grants, const struct checkout *checkout)
{
    AUTO_STRINGS struct strings paths = list_hidden(grants, checkout->root);
    if (paths.count == 0)
        return NULL;
    AUTO_BUFFER struct buffer record = {0};
    for (size_t i = 0; i < paths.count; i++)
        buffer_add(&record, paths.items[i], strlen(paths.items[i]) + 1);
    AUTO_FREE char *folder = path_join(grants->config->xdg.state, SEARCHES);
    AUTO_FREE char *name = sha256_file_name(checkout->root);
    if (was_searched(folder, name, buffer_bytes(&record)))
        return NULL;
    const bool can_record = xdg_make_folder(folder, NULL);
    char *file = search(grants, checkout, &paths);
    if (!file && can_record)
        path_replace_file(folder, name, buffer_bytes(&record));
    return file;
}

void git_history_warn(const struct grants *grants, const struct checkout *checkout,
                      const struct strings *tracked)
{
    AUTO_FREE char *file =
        tracked->count ? memory_string(tracked->items[0]) : search_unless_done(grants, checkout);
    if (!file)
        return;
    AUTO_FREE char *others = tracked->count > 1
                                 ? memory_format(" (and %zu more)", tracked->count - 1)
                                 : memory_string("");
    error_report("WARNING: %s/%s%s is hidden, but git has it, so the command can read it from "
                 "git's history.\nTo hide that too, add: --hide %s",
                 checkout->root, file, others, checkout->repository);
}
