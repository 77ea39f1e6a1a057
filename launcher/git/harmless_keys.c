#include "launcher/git/harmless_keys.h"

#include "common/text.h"
#include "launcher/git/checkout.h"
#include "launcher/git/config.h"
#include "launcher/git/config_table.h"
#include "launcher/util/path.h"

#include <ctype.h>
#include <dirent.h>

enum { MAX_VALUE = 4096, MAX_CHANGES = 4096, MAX_WORKTREES = 4096 };

static bool is_boolean(const char *value)
{
    return git_config_boolean(value, &(bool){false});
}

static bool is_true(const char *value)
{
    bool meaning = false;
    const bool valid = value && git_config_boolean(value, &meaning);
    return valid && meaning;
}

static bool is_text(const char *value)
{
    for (const char *c = value; *c; c++) {
        if (iscntrl((unsigned char)*c) && *c != '\n' && *c != '\t')
            return false;
    }
    return strlen(value) <= MAX_VALUE;
}

static bool is_object_filter(const char *value)
{
    const size_t length = strspn(value, "abcdefghijklmnopqrstuvwxyz0123456789:=");
    return !value[length] && length <= MAX_VALUE &&
           (text_starts_with(value, "blob:") || text_starts_with(value, "tree:"));
}

static bool is_ref(const char *value)
{
    return text_starts_with(value, "refs/") && is_text(value) && !strpbrk(value, " \t\n~^:?*[\\") &&
           !strstr(value, "..") && !strstr(value, "@{");
}

/* A value must pass `is_valid`, or be `exact`. The filters are those of `git lfs install`. */
static const struct rule {
    const char *pattern;
    bool (*is_valid)(const char *value);
    const char *exact;
    bool is_removable;
} RULES[] = {
    {"branch.*.description", is_text, NULL, true},
    {"branch.*.rebase", is_boolean, "merges", true},
    {"core.sparsecheckout", is_boolean, NULL, true},
    {"core.sparsecheckoutcone", is_boolean, NULL, true},
    {"index.sparse", is_boolean, NULL, true},
    {"submodule.*.active", is_boolean, NULL, true},
    {"lfs.repositoryformatversion", NULL, "0", false},
    {"lfs.*.access", NULL, "basic", true},
    {"lfs.*.locksverify", is_boolean, NULL, true},
    {"filter.lfs.clean", NULL, "git-lfs clean -- %f", false},
    {"filter.lfs.smudge", NULL, "git-lfs smudge -- %f", false},
    {"filter.lfs.process", NULL, "git-lfs filter-process", false},
    {"filter.lfs.required", NULL, "true", false},
};

static const struct rule *find_rule(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(RULES); i++) {
        if (git_config_key_is(key, RULES[i].pattern))
            return &RULES[i];
    }
    return NULL;
}

bool harmless_key(const char *key, const char *value)
{
    const struct rule *rule = find_rule(key);
    if (!rule || !value || !is_text(key))
        return false;
    return (rule->exact && strcmp(value, rule->exact) == 0) ||
           (rule->is_valid && rule->is_valid(value));
}

/* Returns the key of another name in the same section, for the caller to free. */
static char *sibling(const char *key, const char *name)
{
    return memory_format("%.*s.%s", (int)(strrchr(key, '.') - key), key, name);
}

static bool is_host_remote(const struct config_versions *versions, const char *url_key)
{
    return json_object_get(versions->host, url_key) &&
           config_table_agree(versions->host, versions->copy, url_key);
}

/*
 * A branch's `remote` and `merge` go together. Without its `pushRemote`, which stays private, a
 * renamed branch would push to its upstream instead.
 */
static bool is_harmless_upstream(const struct config_versions *versions, const char *key)
{
    AUTO_FREE char *remote_key = sibling(key, "remote");
    AUTO_FREE char *merge_key = sibling(key, "merge");
    AUTO_FREE char *push_key = sibling(key, "pushremote");
    if (!config_table_agree(versions->base, versions->host, remote_key) ||
        !config_table_agree(versions->base, versions->host, merge_key) ||
        !config_table_agree(versions->copy, versions->host, push_key))
        return false;
    const bool is_removed =
        !json_object_get(versions->copy, remote_key) && !json_object_get(versions->copy, merge_key);
    const char *remote =
        config_table_single(is_removed ? versions->host : versions->copy, remote_key);
    if (!remote)
        return false;
    AUTO_FREE char *url_key = memory_format("remote.%s.url", remote);
    if (is_removed) /* but not as part of `git remote remove`, since the host keeps the remote */
        return config_table_agree(versions->host, versions->copy, url_key);
    const char *merge = config_table_single(versions->copy, merge_key);
    return merge && is_ref(merge) &&
           (strcmp(remote, ".") == 0 || is_host_remote(versions, url_key));
}

static void check_entry(const char *key, const char *value, void *context)
{
    bool *is_harmless = context;
    *is_harmless &= harmless_key(key, value);
}

static bool has_harmless_worktree_config(const char *folder)
{
    AUTO_FREE char *path = path_join(folder, "config.worktree");
    struct stat status;
    if (lstat(path, &status) < 0)
        return errno == ENOENT || errno == ENOTDIR;
    bool is_harmless = S_ISREG(status.st_mode);
    const bool is_valid = git_config_visit(path, check_entry, &is_harmless);
    return is_valid && is_harmless;
}

/*
 * With extensions.worktreeConfig, git starts to obey each config.worktree that lies about, and to
 * apply core.bare to linked worktrees.
 */
static bool can_enable_worktree_config(const json_t *host, const char *git_folder)
{
    if (is_true(config_table_single(host, "core.bare")))
        return false;
    if (!has_harmless_worktree_config(git_folder))
        return false;
    AUTO_FREE char *worktrees = path_join(git_folder, "worktrees");
    DIR *listing = opendir(worktrees);
    if (!listing)
        return errno == ENOENT;
    bool is_harmless = true;
    size_t count = 0;
    for (const struct dirent *entry = readdir(listing); entry && is_harmless;
         entry = readdir(listing)) {
        AUTO_FREE char *folder = path_join(worktrees, entry->d_name);
        is_harmless = has_harmless_worktree_config(folder);
        is_harmless &= ++count <= MAX_WORKTREES;
    }
    closedir(listing);
    return is_harmless;
}

/* Version 1 of the format makes git obey the extensions that version 0 ignores. */
static bool has_other_extensions(json_t *host)
{
    const char *key;
    json_t *values;
    json_object_foreach(host, key, values) {
        if (text_starts_with(key, "extensions.") && strcmp(key, "extensions.worktreeconfig") != 0)
            return true;
    }
    return false;
}

/*
 * After `git mv` of a submodule, its tree is another folder of the superproject's, which points
 * back at the git folder. A tree inside a git folder would let a checkout write a config or hooks.
 */
static bool is_moved_submodule(const char *git_folder, const char *value)
{
    const char *git = strstr(git_folder, "/.git/modules/");
    if (!git || !is_text(value))
        return false;
    AUTO_PATH struct path tree = {0};
    if (!path_resolve(git_folder, value, &tree, NULL))
        return false;
    const size_t root_length = (size_t)(git - git_folder);
    if (tree.links.count > 0 || strncmp(tree.text, git_folder, root_length + 1) != 0)
        return false;
    AUTO_FREE char *inner = memory_format("%s/", tree.text + root_length);
    if (strcasestr(inner, "/.git/"))
        return false;
    AUTO_PATH struct path back = {0};
    if (!checkout_read_path_file(tree.text, ".git", "gitdir: ", &back))
        return false;
    return strcmp(back.text, git_folder) == 0;
}

static bool is_harmless_change(const struct config_versions *versions, const char *key,
                               const char *git_folder)
{
    if (!is_text(key) || !config_table_agree(versions->base, versions->host, key))
        return false;
    if (git_config_key_is(key, "branch.*.remote") || git_config_key_is(key, "branch.*.merge"))
        return is_harmless_upstream(versions, key);
    const struct rule *rule = find_rule(key);
    if (!json_object_get(versions->copy, key))
        return rule && rule->is_removable;
    const char *value = config_table_single(versions->copy, key);
    if (!value)
        return false;
    if (rule) /* A key that cannot be removed cannot be replaced either. */
        return harmless_key(key, value) &&
               (rule->is_removable || !json_object_get(versions->host, key));
    if (strcmp(key, "extensions.worktreeconfig") == 0)
        return is_true(value) && can_enable_worktree_config(versions->host, git_folder);
    if (strcmp(key, "core.worktree") == 0)
        return is_moved_submodule(git_folder, value);
    if (strcmp(key, "core.repositoryformatversion") == 0)
        return strcmp(value, "1") == 0 && !has_other_extensions(versions->host);

    /* After `git fetch --filter`, objects are missing, and git must know where to get them. */
    const bool is_partial_clone =
        (git_config_key_is(key, "remote.*.promisor") && is_true(value)) ||
        (git_config_key_is(key, "remote.*.partialclonefilter") && is_object_filter(value));
    if (!is_partial_clone)
        return false;
    AUTO_FREE char *url_key = sibling(key, "url");
    return is_host_remote(versions, url_key);
}

json_t *harmless_keys_select(const struct config_versions *versions, const char *git_folder)
{
    json_auto_t *changes = config_table_changes(versions->base, versions->copy);
    json_t *selected = json_object();
    const char *key;
    json_t *values;
    json_object_foreach(changes, key, values) {
        if (is_harmless_change(versions, key, git_folder))
            json_object_set_nocheck(selected, key, values);
    }
    if (json_object_size(selected) > MAX_CHANGES)
        json_object_clear(selected);
    return selected;
}
