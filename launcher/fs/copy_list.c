#include "launcher/fs/copy_list.h"

#include "common/text.h"
#include "launcher/fs/conversations.h"
#include "launcher/fs/hidden_links.h"
#include "launcher/fs/volumes.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>

enum {
    MAX_TREE_ENTRIES = 256, /* a folder with more than this, at any depth, is large */
    MAX_TREE_BYTES = 16 * 1024 * 1024,
    MAX_SPLIT_ENTRIES = 32,    /* a large top-level folder with no more is sized entry by entry */
    MAX_COPIED_ENTRIES = 4096, /* once a list is this long, every further folder counts as large */
    MAX_DEPTH = 64,
};

struct lister {
    struct grants *grants;
    const struct setting *line;
    struct copy_list *list;
    struct strings credentials; /* these two are filled at the first link */
    struct strings agent_folders;
};

struct allowance {
    size_t entries;
    off_t bytes;
};

bool copy_list_is_hidden(const struct grants *grants, const char *path)
{
    GRANTS_EACH(grant, &grants->hide) {
        if (grant->line->layer != LAYER_DEFAULT && path_within(path, grant->path.text))
            return true;
    }
    return false;
}

static bool has_grant_at(const struct grant_list *list, const char *path)
{
    GRANTS_EACH(grant, list) {
        if (strcmp(grant->path.text, path) == 0)
            return true;
    }
    return false;
}

static bool is_granted(const struct grants *grants, const char *path)
{
    return has_grant_at(&grants->read, path) || has_grant_at(&grants->writable, path);
}

static void grant_read(const struct lister *lister, const char *path, const struct stat *status)
{
    struct grant_list *read = &lister->grants->read;
    if (is_granted(lister->grants, path))
        return;
    const struct path granted = {.text = memory_string(path), .exists = true, .status = *status};
    MEMORY_APPEND(read->items, read->count, (struct grant){.path = granted, .line = lister->line});
}

static void add_item(const struct lister *lister, enum copy_kind kind, const char *name,
                     const char *source, const struct stat *status)
{
    struct copy_list *list = lister->list;
    MEMORY_APPEND(list->items, list->count,
                  (struct copy_item){kind, memory_string(name), memory_string(source), *status});
}

static void add_resolved(struct strings *paths, const char *folder, const char *name)
{
    AUTO_PATH struct path path = {0};
    if (path_resolve(folder, name, &path, NULL))
        memory_strings_add(paths, path.text);
}

/* Also adds the stowed files of a folder of keys. hide_plan() reports a search that fails. */
static void add_credential(struct lister *lister, const struct hidden_path *hidden)
{
    AUTO_PATH struct path path = {0};
    if (!path_resolve(hidden->folder, hidden->name, &path, NULL))
        return;
    memory_strings_add(&lister->credentials, path.text);
    if (hidden->kind != HIDDEN_KEYS || !path.exists || !S_ISDIR(path.status.st_mode))
        return;
    AUTO_STRINGS struct strings links = {0};
    hidden_links_find(lister->grants, path.text, HIDDEN_KEYS, &links, NULL);
    for (size_t i = 0; i < links.count; i++)
        add_resolved(&lister->credentials, "/", links.items[i]);
}

static void list_credentials(struct lister *lister)
{
    const struct xdg_dirs *xdg = &lister->grants->config->xdg;
    AUTO_HIDDEN_PATHS struct hidden_paths hidden = {0};
    hidden_paths_list(lister->grants, &hidden);
    for (size_t i = 0; i < hidden.count; i++) {
        const struct hidden_path *item = &hidden.items[i];
        if (strcmp(item->folder, lister->list->host) == 0)
            continue; /* These are the agent's own, as a stowed .env is. */
        if (item->kind == HIDDEN_AGENT)
            add_resolved(&lister->agent_folders, item->folder, item->name);
        else
            add_credential(lister, item);
    }
    add_resolved(&lister->credentials, "/", xdg->config);
    add_resolved(&lister->credentials, "/", xdg->state);
    add_resolved(&lister->credentials, "/", xdg->runtime);
}

/*
 * A link may lead to a part of another agent's folder, as shared instructions do. No link uncovers
 * credentials, because a run in the dotfiles folder may have made the link's last step.
 */
static bool may_show_target(struct lister *lister, const struct path *target)
{
    const struct grants *grants = lister->grants;
    if (!target->exists || path_within(target->text, lister->list->host) ||
        path_within(target->text, "/proc") || path_within(target->text, "/dev"))
        return false;
    if (!S_ISDIR(target->status.st_mode) && !S_ISREG(target->status.st_mode))
        return false;
    if (!grants_check_links(grants, "", target, NULL))
        return false;
    if (grants_find_containing(&grants->hide, target->text))
        return false;
    if (lister->credentials.count == 0)
        list_credentials(lister);
    for (size_t i = 0; i < lister->credentials.count; i++) {
        if (path_within(target->text, lister->credentials.items[i]))
            return false;
    }
    if (memory_strings_have(&lister->agent_folders, target->text))
        return false;
    return S_ISREG(target->status.st_mode) || !hidden_links_is_too_broad(grants, target->text);
}

/*
 * A link stays a link, so that a script finds the files beside its target. But the agent must be
 * able to save its settings, so a top-level link to a plain file gives a copy.
 */
static void add_link(struct lister *lister, const char *name, const char *path)
{
    AUTO_PATH struct path target = {0};
    if (!path_resolve("/", path, &target, NULL))
        return;
    const struct stat *status = &target.status;
    const bool is_shown = may_show_target(lister, &target);
    const bool is_settings = S_ISREG(status->st_mode) && !(status->st_mode & S_IXUSR) &&
                             !strchr(name, '/') && status->st_size <= COPY_LIST_MAX_FILE_SIZE;
    add_item(lister, is_shown && is_settings ? COPY_FILE : COPY_LINK, name, target.text, status);
    if (is_shown && !grants_writable_root(lister->grants, target.text))
        grant_read(lister, target.text, status);
}

/* Takes the folder's content out of the allowance, and stops as soon as that runs out. */
static bool fits(const char *folder, bool is_recursive, struct allowance *left)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    bool has_room = true;
    for (const struct dirent *entry = readdir(listing); entry && has_room;
         entry = readdir(listing)) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        has_room = left->entries > 0;
        if (!has_room)
            break;
        left->entries--;
        struct stat status;
        if (!is_recursive)
            continue;
        if (fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0)
            continue;
        if (S_ISDIR(status.st_mode)) {
            AUTO_FREE char *inner = path_join(folder, entry->d_name);
            has_room = fits(inner, true, left);
        } else {
            left->bytes -= status.st_size;
            has_room = left->bytes >= 0;
        }
    }
    closedir(listing);
    return has_room;
}

/* Lists the paths in a folder, sorted, so that each start meets the limits at the same entries. */
static bool list_folder(const char *folder, struct strings *out)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return errno == ENOENT;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        AUTO_FREE char *path = path_join(folder, entry->d_name);
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            memory_strings_add(out, path);
    }
    closedir(listing);
    memory_strings_sort(out);
    return true;
}

/* What is known of the folder whose entries are being listed. */
enum parent {
    PARENT_TOP,   /* the volume itself */
    PARENT_LARGE, /* each entry must be measured */
    PARENT_WHOLE, /* everything in it is copied */
};

static void add_entry(struct lister *lister, const char *name, enum parent parent, unsigned depth);

static void add_folder(struct lister *lister, const char *name, const char *path,
                       const struct stat *status, enum parent kind, unsigned depth)
{
    AUTO_STRINGS struct strings children = {0};
    add_item(lister, COPY_FOLDER, name, path, status);
    /* A folder that the user cannot list has nothing for the agent outside either. */
    list_folder(path, &children);
    for (size_t i = 0; i < children.count; i++) {
        AUTO_FREE char *inner = path_join(name, basename(children.items[i]));
        add_entry(lister, inner, kind, depth + 1);
    }
}

static bool is_small(const struct lister *lister, const char *path, const struct stat *status)
{
    if (S_ISREG(status->st_mode))
        return status->st_size <= COPY_LIST_MAX_FILE_SIZE;
    if (lister->list->count >= MAX_COPIED_ENTRIES)
        return false;
    return fits(path, true, &(struct allowance){MAX_TREE_ENTRIES, MAX_TREE_BYTES});
}

bool copy_list_is_excepted(const struct grants *grants, const struct copy_list *list,
                           const char *name)
{
    SETTINGS_EACH(line, &grants->config->settings, KEY_COPY_EXCEPT) {
        if (!list->holds_conversations &&
            fnmatch(line->value, name, FNM_PATHNAME | FNM_LEADING_DIR) == 0)
            return true;
    }
    return false;
}

/* A mount of such a folder would show what is left out of it. */
static bool may_hold_exception(const struct lister *lister, const char *folder)
{
    SETTINGS_EACH(line, &lister->grants->config->settings, KEY_COPY_EXCEPT) {
        for (const char *slash = strchr(line->value, '/'); slash; slash = strchr(slash + 1, '/')) {
            AUTO_FREE char *start = memory_format("%.*s", (int)(slash - line->value), line->value);
            if (fnmatch(start, folder, FNM_PATHNAME) == 0)
                return true;
        }
    }
    return false;
}

static bool can_split(const struct lister *lister, const char *name, const char *path,
                      enum parent parent)
{
    if (may_hold_exception(lister, name))
        return true;
    if (parent != PARENT_TOP)
        return false;
    return fits(path, false, &(struct allowance){MAX_SPLIT_ENTRIES, 0});
}

static void add_entry(struct lister *lister, const char *name, enum parent parent, unsigned depth)
{
    AUTO_FREE char *path = path_join(lister->list->host, name);
    struct stat status;
    if (lstat(path, &status) < 0)
        return;
    if (copy_list_is_hidden(lister->grants, path) || has_grant_at(&lister->grants->volumes, path))
        return;
    if (copy_list_is_excepted(lister->grants, lister->list, name)) {
        /* A hook may log to such a folder, so it exists, empty. But a lock is a folder too. */
        if (S_ISDIR(status.st_mode) && !text_ends_with(name, ".lock"))
            add_item(lister, COPY_FOLDER, name, path, &status);
        return;
    }
    if (S_ISLNK(status.st_mode)) {
        add_link(lister, name, path);
        return;
    }
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        return;
    const bool may_copy = depth < MAX_DEPTH && !is_granted(lister->grants, path);
    if (may_copy && (parent == PARENT_WHOLE || is_small(lister, path, &status))) {
        if (S_ISDIR(status.st_mode))
            add_folder(lister, name, path, &status, PARENT_WHOLE, depth);
        else
            add_item(lister, COPY_FILE, name, path, &status);
    } else if (may_copy && S_ISDIR(status.st_mode) && can_split(lister, name, path, parent)) {
        add_folder(lister, name, path, &status, PARENT_LARGE, depth);
    } else {
        add_item(lister, COPY_MOUNT, name, path, &status);
        grant_read(lister, path, &status);
    }
}

/* Tells whether another key decides what the volume has under this top-level name. */
static bool has_own_key(const struct grants *grants, const char *volume, const char *name)
{
    static const enum key_id SINGLE_KEYS[] = {KEY_COPY, KEY_COPY_ONCE, KEY_COPY_MERGE,
                                              KEY_COPY_PROJECT};
    const struct settings *settings = &grants->config->settings;
    for (size_t i = 0; i < COUNT_OF(SINGLE_KEYS); i++) {
        SETTINGS_EACH(line, settings, SINGLE_KEYS[i]) {
            if (strcmp(basename(line->value), name) == 0 &&
                strcmp(volumes_state_for(grants, line->value)->volume_folder, volume) == 0)
                return true;
        }
    }
    return false;
}

static void add_top_entry(struct lister *lister, const char *path)
{
    const char *name = basename(path);
    if (lister->list->holds_conversations) {
        if (conversations_belong_here(lister->grants, name))
            add_entry(lister, name, PARENT_WHOLE, 0);
        return;
    }
    /* The commits of a repository may hold any of the names that are left out. */
    if (strcmp(name, ".git") == 0 || has_own_key(lister->grants, lister->list->volume, name))
        return;
    add_entry(lister, name, PARENT_TOP, 0);
}

static bool add_list(struct grants *grants, const struct setting *line, const char *host,
                     const char *volume, struct error *error)
{
    const bool holds_conversations = line->id == KEY_COPY_PROJECT;
    MEMORY_APPEND(grants->copies, grants->copy_count,
                  (struct copy_list){.host = memory_string(host),
                                     .volume = memory_string(volume),
                                     .holds_conversations = holds_conversations});
    AUTO_STRINGS struct strings children = {0};
    if (!list_folder(host, &children))
        return error_set(error, "cannot list %s: %m", host);
    struct lister lister = {
        .grants = grants, .line = line, .list = &grants->copies[grants->copy_count - 1]};
    for (size_t i = 0; i < children.count; i++)
        add_top_entry(&lister, children.items[i]);
    memory_strings_free(&lister.credentials);
    memory_strings_free(&lister.agent_folders);
    return true;
}

static const struct grant *find_state(const struct grants *grants, const char *folder)
{
    GRANTS_EACH(grant, &grants->volumes) {
        if (grant->line->id == KEY_STATE && strcmp(grant->path.text, folder) == 0)
            return grant;
    }
    return NULL;
}

/* A line of a file is skipped along with its `state` line, as after `--read ~/.claude`. */
static bool skip_without_state(const struct setting *line, struct error *error)
{
    if (line->layer != LAYER_OPTION)
        return true;
    return settings_refuse(line, &(struct error){"there is no --state to copy it to"}, error);
}

static bool add_whole_folder(struct grants *grants, const struct setting *line, struct error *error)
{
    AUTO_PATH struct path host = {0};
    if (!path_resolve_typed(grants->home.text, line->value, &host, error))
        return false;
    const struct grant *state = find_state(grants, host.text);
    if (!state)
        return skip_without_state(line, error);
    return add_list(grants, line, host.text, state->volume_folder, error);
}

/* The state is shared by all projects, so the conversations get a volume of their own inside it. */
static bool add_conversations(struct grants *grants, const struct setting *line,
                              struct error *error)
{
    const char *name = basename(line->value);
    AUTO_FREE char *above = memory_format("%.*s.", (int)(name - line->value), line->value);
    AUTO_PATH struct path parent = {0};
    if (!path_resolve_typed(grants->home.text, above, &parent, error))
        return false;
    const struct grant *state = find_state(grants, parent.text);
    if (!state || !*name || *name == '.')
        return skip_without_state(line, error);
    AUTO_PATH struct path host = {0};
    if (!grants_resolve_path(grants, line->key->name, line->value, &host, error))
        return false;
    if (is_granted(grants, host.text))
        return true;
    AUTO_FREE char *shared = volumes_shared_folder(grants, state->line, state->path.text);
    char *volume = conversations_volume(grants, shared, name);
    MEMORY_APPEND(grants->volumes.items, grants->volumes.count,
                  (struct grant){.path = {.text = path_join(parent.text, name)},
                                 .line = line,
                                 .volume_folder = volume});
    return add_list(grants, line, host.text, volume, error);
}

bool copy_list_resolve(struct grants *grants, struct error *error)
{
    const struct settings *settings = &grants->config->settings;
    SETTINGS_EACH(line, settings, KEY_COPY_ALL) {
        if (!add_whole_folder(grants, line, error))
            return false;
    }
    SETTINGS_EACH(line, settings, KEY_COPY_PROJECT) {
        if (!add_conversations(grants, line, error))
            return false;
    }
    return true;
}

bool copy_list_has_folder(const struct grants *grants, const char *path)
{
    for (size_t i = 0; i < grants->copy_count; i++) {
        const struct copy_list *list = &grants->copies[i];
        for (size_t j = 0; j < list->count; j++) {
            const struct copy_item *item = &list->items[j];
            if (item->kind == COPY_FOLDER && strcmp(item->source, path) == 0)
                return !copy_list_is_excepted(grants, list, item->name);
        }
    }
    return false;
}

void copy_list_free(struct copy_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i].name);
        free(list->items[i].source);
    }
    free(list->items);
    free(list->host);
    free(list->volume);
}
