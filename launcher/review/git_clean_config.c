#include "common/text.h"
#include "launcher/git/config.h"
#include "launcher/review/git_clean.h"

#include <fnmatch.h>
#include <regex.h>

enum { MAX_NAMED_LENGTH = 200 };

enum value_check { ANY_VALUE, PLAIN_WORD, IS_URL, IS_REMOTE, IS_WORKTREE };

struct allowed_key {
    const char *pattern; /* for fnmatch() */
    enum value_check check;
};

/* A config.worktree adds to the user's own config, so it may not add to the remotes. */
static const struct allowed_key IN_ANY_CONFIG[] = {
    {"core.autocrlf", PLAIN_WORD},
    {"core.bare", PLAIN_WORD},
    {"core.eol", PLAIN_WORD},
    {"core.filemode", PLAIN_WORD},
    {"core.ignorecase", PLAIN_WORD},
    {"core.logallrefupdates", PLAIN_WORD},
    {"core.longpaths", PLAIN_WORD},
    {"core.precomposeunicode", PLAIN_WORD},
    {"core.quotepath", PLAIN_WORD},
    {"core.sparsecheckout", PLAIN_WORD},
    {"core.sparsecheckoutcone", PLAIN_WORD},
    {"core.symlinks", PLAIN_WORD},
    {"core.untrackedcache", PLAIN_WORD},
    {"core.worktree", IS_WORKTREE},
    {"commit.gpgsign", PLAIN_WORD},
    {"gc.auto", PLAIN_WORD},
    {"index.sparse", PLAIN_WORD},
    {"init.defaultbranch", PLAIN_WORD},
    {"pull.ff", PLAIN_WORD},
    {"pull.rebase", PLAIN_WORD},
    {"user.email", ANY_VALUE},
    {"user.name", ANY_VALUE},
    {NULL, ANY_VALUE},
};

static const struct allowed_key IN_MAIN_CONFIG[] = {
    {"branch.*.merge", ANY_VALUE},
    {"branch.*.rebase", PLAIN_WORD},
    {"branch.*.remote", IS_REMOTE},
    {"core.repositoryformatversion", PLAIN_WORD},
    {"extensions.compatobjectformat", PLAIN_WORD},
    {"extensions.objectformat", PLAIN_WORD},
    {"extensions.partialclone", IS_REMOTE},
    {"extensions.preciousobjects", PLAIN_WORD},
    {"extensions.refstorage", PLAIN_WORD},
    {"extensions.relativeworktrees", PLAIN_WORD},
    {"extensions.worktreeconfig", PLAIN_WORD},
    {"lfs.*.access", PLAIN_WORD},
    {"lfs.*.locksverify", PLAIN_WORD},
    {"lfs.repositoryformatversion", PLAIN_WORD},
    {"remote.*.fetch", ANY_VALUE},
    {"remote.*.mirror", PLAIN_WORD},
    {"remote.*.partialclonefilter", ANY_VALUE},
    {"remote.*.promisor", PLAIN_WORD},
    {"remote.*.tagopt", PLAIN_WORD},
    {"remote.*.url", IS_URL},
    {"submodule.*.active", PLAIN_WORD},
    {"submodule.*.update", PLAIN_WORD},
    {"submodule.*.url", IS_URL},
    {"submodule.active", ANY_VALUE},
    {NULL, ANY_VALUE},
};

struct filter {
    const struct git_scan *scan;
    const char *folder;
    const char *path;
    bool is_main;
    struct strings remotes; /* the names of those that keep a URL */
    struct buffer kept;
    const char *last_header;
    struct buffer dropped; /* the first keys, for the message */
};

static bool is_plain_word(const char *value)
{
    static const char LETTERS[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";
    return value[strspn(value, LETTERS)] == '\0';
}

/* Any other scheme, or `NAME::`, makes git run a program of that name. */
static bool is_network_url(const char *url)
{
    static const char PATTERN[] =
        "^((https?|ssh|git)://[[:alnum:][]|"
        "([[:alnum:]_][[:alnum:]._-]*@)?[[:alnum:]][[:alnum:]._-]*:/?[^:/])[[:print:]]*$";
    regex_t expression;
    if (regcomp(&expression, PATTERN, REG_EXTENDED | REG_NOSUB) != 0)
        return false;
    const bool matches = regexec(&expression, url, 0, NULL, 0) == 0;
    regfree(&expression);
    return matches;
}

/* A push to a local path runs the hooks there, so the path must not be one of the command's. */
static bool is_harmless_url(const struct git_scan *scan, const char *url)
{
    if (text_starts_with(url, "file:///") && !strchr(url, '%'))
        url += strlen("file://");
    if (*url != '/')
        return is_network_url(url);
    AUTO_PATH struct path target = {0};
    if (!git_scan_resolve(scan, "/", url, &target))
        return false;
    if (!git_baseline_is_writable(scan->baseline, target.text))
        return true;
    AUTO_FREE char *git = path_join(target.text, ".git");
    return git_baseline_is_known(scan->baseline, target.text) ||
           git_baseline_is_known(scan->baseline, git);
}

/* A submodule's tree points back at its git folder, unless `git rm` has removed the tree. */
static bool is_own_worktree(const struct filter *filter, const char *value)
{
    AUTO_PATH struct path tree = {0};
    if (!git_scan_resolve(filter->scan, filter->folder, value, &tree))
        return false;
    if (strstr(tree.text, "/.git/") || text_ends_with(tree.text, "/.git"))
        return false;
    AUTO_PATH struct path back = {0};
    if (checkout_read_path_file(tree.text, ".git", "gitdir: ", &back))
        return strcmp(back.text, filter->folder) == 0;
    return !tree.exists && git_baseline_is_writable(filter->scan->baseline, tree.text);
}

static bool passes(const struct filter *filter, enum value_check check, const char *value)
{
    switch (check) {
    case ANY_VALUE:
        return true;
    case PLAIN_WORD:
        return is_plain_word(value);
    case IS_URL:
        return is_harmless_url(filter->scan, value);
    case IS_REMOTE: /* git takes any other name for a path. */
        return strcmp(value, ".") == 0 || memory_strings_have(&filter->remotes, value);
    case IS_WORKTREE:
        return is_own_worktree(filter, value);
    }
    return false;
}

static bool is_listed(const struct filter *filter, const struct allowed_key *list, const char *key,
                      const char *value)
{
    for (; list->pattern; list++) {
        if (fnmatch(list->pattern, key, 0) == 0)
            return passes(filter, list->check, value);
    }
    return false;
}

static bool is_kept(const struct filter *filter, const struct git_config_entry *entry)
{
    const char *value = entry->value ? entry->value : "true";
    return git_baseline_had_entry(filter->scan->baseline, filter->path, entry->key, value) ||
           is_listed(filter, IN_ANY_CONFIG, entry->key, value) ||
           (filter->is_main && is_listed(filter, IN_MAIN_CONFIG, entry->key, value));
}

static void collect_remote(const struct git_config_entry *entry, void *context)
{
    struct filter *filter = context;
    if (!git_config_key_is(entry->key, "remote.*.url") || !is_kept(filter, entry))
        return;
    AUTO_FREE char *name = memory_string(entry->key + strlen("remote."));
    name[strlen(name) - strlen(".url")] = '\0';
    memory_strings_add(&filter->remotes, name);
}

/* A value is written anew, so that no line of the original can run on into the next one. */
static void write_entry(struct filter *filter, const struct git_config_entry *entry)
{
    if (entry->header.data != filter->last_header)
        buffer_format(&filter->kept, "%.*s\n", (int)entry->header.length, entry->header.data);
    filter->last_header = entry->header.data;
    const char *dot = strrchr(entry->key, '.');
    buffer_format(&filter->kept, "\t%s = \"", dot ? dot + 1 : entry->key);
    for (const char *c = entry->value ? entry->value : "true"; *c; c++) {
        if (strchr("\n\"\\", *c))
            buffer_add(&filter->kept, "\\", 1);
        buffer_add(&filter->kept, *c == '\n' ? "n" : c, 1);
    }
    buffer_format(&filter->kept, "\"\n");
}

static void filter_entry(const struct git_config_entry *entry, void *context)
{
    struct filter *filter = context;
    if (is_kept(filter, entry))
        write_entry(filter, entry);
    else if (filter->dropped.length < MAX_NAMED_LENGTH)
        buffer_format(&filter->dropped, "%s%.*s", filter->dropped.length ? ", " : "",
                      MAX_NAMED_LENGTH, entry->key);
}

static void clean_file(struct git_scan *scan, const char *folder, const char *name, bool is_new)
{
    AUTO_SCANNED_FILE struct scanned_file file = git_scan_file(scan, folder, name, is_new);
    if (!file.is_suspect)
        return;
    AUTO_BUFFER struct buffer original = {0};
    if (!git_scan_read(&file, GIT_CONFIG_MAX_SIZE, &original)) {
        git_scan_remove(scan, file.path, "a config that cannot be checked");
        return;
    }
    struct filter filter = {
        .scan = scan, .folder = folder, .path = file.path, .is_main = strcmp(name, "config") == 0};
    git_config_parse(buffer_bytes(&original), collect_remote, &filter);
    if (!git_config_parse(buffer_bytes(&original), filter_entry, &filter))
        buffer_format(&filter.dropped, "%slines with a mistake", filter.dropped.length ? ", " : "");
    if (filter.dropped.length > 0) {
        buffer_add(&filter.dropped, "", 1);
        git_scan_rewrite(scan, file.path, buffer_bytes(&original), buffer_bytes(&filter.kept),
                         buffer_bytes(&filter.dropped).data);
    }
    memory_strings_free(&filter.remotes);
    buffer_free(&filter.kept);
    buffer_free(&filter.dropped);
}

void git_clean_config(struct git_scan *scan, const char *folder, bool is_new)
{
    clean_file(scan, folder, "config", is_new);
    clean_file(scan, folder, "config.worktree", is_new);
}
