#include "launcher/snapshot/skip.h"

#include "common/text.h"
#include "launcher/git/checkout.h"
#include "launcher/util/fd.h"

#include <fcntl.h>

/* Other caches, such as Cargo's `target` and those of pytest and mypy, have a CACHEDIR.TAG. */
static const char *const REBUILDABLE_NAMES[] = {
    "node_modules", "bower_components", "__pycache__", ".tox",
    ".nox",         ".gradle",          ".next",       ".nuxt",
    ".svelte-kit",  ".parcel-cache",    ".turbo",      ".zig-cache",
    ".dart_tool",   ".stack-work",
};

/* These mark a virtual environment of Python and of conda. */
static const char *const ENVIRONMENT_MARKERS[] = {"pyvenv.cfg", "conda-meta"};

/* The Cache Directory Tagging Specification requires this at the start of the file. */
static const char CACHE_SIGNATURE[] = "Signature: 8a477f597d28d172789f06886806bc55";

bool skip_parse_excludes(const struct strings *patterns, struct excludes *out, struct error *error)
{
    for (size_t i = 0; i < patterns->count; i++) {
        const char *text = patterns->items[i];
        struct exclude exclude = {.is_negation = *text == '!',
                                  .names_git_folder = strstr(text, ".git/")};
        if (!path_pattern_parse(text + exclude.is_negation, &exclude.pattern, error)) {
            error_prefix(error, "snapshot-exclude %s: ", text);
            return false;
        }
        MEMORY_APPEND(out->items, out->count, exclude);
    }
    return true;
}

bool skip_is_excluded(const struct excludes *excludes, const char *path, bool is_folder,
                      bool is_in_git_folder)
{
    for (size_t i = excludes->count; i > 0; i--) {
        const struct exclude *exclude = &excludes->items[i - 1];
        if (is_in_git_folder && !exclude->names_git_folder)
            continue;
        if (path_pattern_matches(&exclude->pattern, path, is_folder))
            return !exclude->is_negation;
    }
    return false;
}

static bool has_cache_tag(int folder)
{
    struct stat status;
    AUTO_CLOSE const int tag = fd_open_regular(folder, "CACHEDIR.TAG", &status);
    char start[sizeof CACHE_SIGNATURE] = {0};
    if (tag < 0)
        return false;
    if (read(tag, start, sizeof start - 1) < 0)
        return false;
    return strcmp(start, CACHE_SIGNATURE) == 0;
}

bool skip_looks_rebuildable(int folder, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(REBUILDABLE_NAMES); i++) {
        if (strcmp(name, REBUILDABLE_NAMES[i]) == 0)
            return true;
    }
    for (size_t i = 0; i < COUNT_OF(ENVIRONMENT_MARKERS); i++) {
        struct stat status;
        if (fstatat(folder, ENVIRONMENT_MARKERS[i], &status, AT_SYMLINK_NOFOLLOW) == 0)
            return true;
    }
    return has_cache_tag(folder);
}

struct tracked_files *skip_new_tracked_files(const char *root)
{
    struct tracked_files *tracked = memory_zeroed(sizeof *tracked);
    *tracked =
        (struct tracked_files){.root = memory_string(root), .mutex = PTHREAD_MUTEX_INITIALIZER};
    return tracked;
}

static bool read_index(struct tracked_files *tracked)
{
    AUTO_CHECKOUT struct checkout checkout = checkout_at(tracked->root);
    if (!checkout.repository)
        return false;
    AUTO_FREE char *path = checkout_git_folder(&checkout);
    AUTO_CLOSE const int folder = fd_open_without_links(AT_FDCWD, path, O_PATH | O_DIRECTORY);
    if (folder < 0)
        return false;
    struct stat status;
    AUTO_CLOSE const int file = fd_open_regular(folder, "index", &status);
    if (file < 0)
        return errno == ENOENT;
    if (!buffer_read_file(&tracked->index.file, file, GIT_INDEX_MAX_FILE))
        return false;
    if (!git_index_parse(&tracked->index, NULL))
        return false;
    return !tracked->index.is_split;
}

static int compare_prefix(const void *prefix, const void *entry)
{
    return strncmp(prefix, ((const struct git_index_entry *)entry)->path, strlen(prefix));
}

bool skip_may_hold_tracked(struct tracked_files *tracked, const char *folder)
{
    pthread_mutex_lock(&tracked->mutex);
    if (!tracked->is_read)
        tracked->is_known = read_index(tracked);
    tracked->is_read = true;
    pthread_mutex_unlock(&tracked->mutex);
    if (!tracked->is_known)
        return true;
    const struct git_index *index = &tracked->index;
    if (index->count == 0)
        return false;
    const char *relative = folder + strlen(tracked->root) + 1;
    if (git_index_find(index, relative))
        return true; /* a submodule */
    AUTO_FREE char *prefix = memory_format("%s/", relative);
    return bsearch(prefix, index->entries, index->count, sizeof *index->entries, compare_prefix);
}

void skip_free_tracked_files(struct tracked_files *tracked)
{
    if (!tracked)
        return;
    git_index_free(&tracked->index);
    free(tracked->root);
    free(tracked);
}

void skip_free_excludes(struct excludes *excludes)
{
    for (size_t i = 0; i < excludes->count; i++)
        path_pattern_free(&excludes->items[i].pattern);
    free(excludes->items);
}
