#include "launcher/fs/hidden_links.h"

#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <fnmatch.h>

/* clang-format off */
/* A world-readable file in these folders is a program or public data, whatever links to it. */
static const char *const SYSTEM_FOLDERS[] = {
    "/usr", "/bin", "/sbin", "/lib", "/lib64", "/opt", "/snap", "/nix", "/gnu", "/proc", "/sys",
    "/dev", "/var/lib/flatpak", "/etc/ssl", "/etc/pki", "/etc/ca-certificates", "/etc/ssh", NULL,
};

/* Tools fill these folders with thousands of files, so the search skips them. */
static const char *const GENERATED[] = {
    ".git", "cache", "http-cache", "logs", "buildx", "desktop", "scout", "models", "virtenv",
    "node_modules", NULL,
};

static const char *const PUBLIC[] = {"*.pub", "*.crt", "*.md", "cli-plugins", NULL};

/* In an agent's folder, these names often link to projects that people share and work on. */
static const char *const AGENT_EXTENSIONS[] = {
    "agent", "agents", "command", "commands", "extensions", "hooks", "output-styles", "plugin",
    "plugins", "prompts", "rules", "scripts", "skill", "skills", "themes", "tool", "tools", NULL,
};
/* clang-format on */

struct search {
    const struct grants *grants;
    const char *root;
    enum hidden_kind kind;
    size_t entries;
    struct strings folders; /* symlinked folders already searched, as symlinks can form a loop */
    struct strings *out;
    struct error *error;
};

static bool matches_one_of(const char *name, const char *const *patterns)
{
    for (; *patterns; patterns++) {
        if (fnmatch(*patterns, name, 0) == 0)
            return true;
    }
    return false;
}

static bool contains_path(const char *folder, const char *text)
{
    if (!text || *text != '/')
        return false;
    AUTO_PATH struct path path = {0};
    if (!path_resolve("/", text, &path, NULL))
        return false;
    return path_within(path.text, folder);
}

bool hidden_links_is_too_broad(const struct grants *grants, const char *folder)
{
    const struct xdg_dirs *xdg = &grants->config->xdg;
    for (const char *const *system = SYSTEM_FOLDERS; *system; system++) {
        if (path_within(*system, folder))
            return true;
    }
    if (path_within(grants->home.text, folder))
        return true;
    if (contains_path(folder, xdg->account_home))
        return true;
    if (contains_path(folder, xdg->config_home))
        return true;
    return contains_path(folder, xdg->data_home);
}

static bool contains_programs(const char *folder)
{
    const char *variable = getenv("PATH");
    AUTO_FREE char *search_path = memory_string(variable ? variable : "");
    for (char *rest = search_path; rest;) {
        if (contains_path(folder, strsep(&rest, ":")))
            return true;
    }
    return false;
}

/* The mode is not enough: on a Windows drive every file is executable, even a private key. */
bool hidden_links_is_program(const struct path *file)
{
    if (!(file->status.st_mode & S_IXUSR))
        return false;
    char start[SELFMAG];
    AUTO_CLOSE const int fd = open(file->text, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return false;
    if (read(fd, start, sizeof start) != sizeof start)
        return false;
    return memcmp(start, ELFMAG, SELFMAG) == 0 || memcmp(start, "#!", strlen("#!")) == 0;
}

static bool is_public_system_file(const struct path *target)
{
    for (const char *const *system = SYSTEM_FOLDERS; *system; system++) {
        if (path_within(target->text, *system))
            return target->status.st_mode & S_IROTH;
    }
    return false;
}

static bool can_hide_folder(const struct search *search, const char *link, const char *folder)
{
    if (hidden_links_is_too_broad(search->grants, folder))
        return false;
    if (contains_programs(folder))
        return false;
    GRANTS_EACH(grant, &search->grants->writable) {
        if (!path_within(grant->path.text, folder))
            continue;
        if (search->kind == HIDDEN_KEYS && !grants_override(search->grants, folder, true))
            error_report(
                "WARNING: %s leads to %s, which holds a writable folder and is not hidden.", link,
                folder);
        return false;
    }
    return search->kind != HIDDEN_AGENT || !grants_writable_root(search->grants, folder);
}

static bool should_hide(const struct search *search, const char *link, const struct path *target)
{
    /* A missing target may be a key on a file system that is mounted later. */
    if (!target->exists)
        return path_within(target->text, search->grants->home.text) &&
               !grants_writable_root(search->grants, target->text);
    if (is_public_system_file(target))
        return false;
    if (S_ISDIR(target->status.st_mode))
        return can_hide_folder(search, link, target->text);
    if (!S_ISREG(target->status.st_mode))
        return false;
    return !hidden_links_is_program(target);
}

static bool fail_at_limit(const struct search *search, int limit, const char *what)
{
    return error_set(
        search->error,
        "%s is hidden, but has more than %d %s, so not all that its symlinks lead to can "
        "be hidden",
        search->root, limit, what);
}

static bool search_folder(struct search *search, const char *folder, unsigned depth);

static bool follow_link(struct search *search, const char *folder, const char *name, unsigned depth)
{
    if (matches_one_of(name, PUBLIC))
        return true;
    if (search->kind == HIDDEN_AGENT && (matches_one_of(name, AGENT_EXTENSIONS) ||
                                         matches_one_of(name, HIDDEN_PATHS_AGENT_PROGRAMS)))
        return true;
    AUTO_FREE char *link = path_join(folder, name);
    AUTO_PATH struct path target = {0};
    if (!path_resolve(folder, name, &target, NULL))
        return true;
    if (path_within(target.text, search->root) ||
        memory_strings_have(&search->folders, target.text))
        return true;
    if (!should_hide(search, link, &target))
        return true;
    if (search->out->count == HIDDEN_LINKS_MAX_TARGETS)
        return fail_at_limit(search, HIDDEN_LINKS_MAX_TARGETS, "links");
    memory_strings_add(search->out, link);
    if (search->kind != HIDDEN_KEYS || !target.exists || !S_ISDIR(target.status.st_mode))
        return true;
    if (matches_one_of(name, GENERATED) || grants_override(search->grants, target.text, true))
        return true;
    memory_strings_add(&search->folders, target.text);
    return search_folder(search, target.text, depth + 1);
}

static unsigned char type_of(DIR *listing, const struct dirent *entry)
{
    struct stat status;
    if (entry->d_type != DT_UNKNOWN)
        return entry->d_type;
    if (fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return DT_UNKNOWN;
    return (unsigned char)IFTODT(status.st_mode);
}

static bool search_entry(struct search *search, const char *folder, const char *name,
                         unsigned char type, unsigned depth)
{
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return true;
    if (++search->entries > HIDDEN_LINKS_MAX_ENTRIES)
        return fail_at_limit(search, HIDDEN_LINKS_MAX_ENTRIES, "entries");
    if (type == DT_LNK)
        return follow_link(search, folder, name, depth);
    if (type != DT_DIR || search->kind != HIDDEN_KEYS || matches_one_of(name, GENERATED))
        return true;
    AUTO_FREE char *inner = path_join(folder, name);
    return search_folder(search, inner, depth + 1);
}

/* A folder that the user names with --hide has a search of its own, which is one level deep. */
static bool is_named_by_user(const struct grants *grants, const char *folder)
{
    GRANTS_EACH(grant, &grants->hide) {
        if (grant->line->layer != LAYER_DEFAULT && strcmp(grant->path.text, folder) == 0)
            return true;
    }
    return false;
}

static bool search_folder(struct search *search, const char *folder, unsigned depth)
{
    if (depth > 0 && is_named_by_user(search->grants, folder))
        return true;
    if (depth > HIDDEN_LINKS_MAX_DEPTH)
        return fail_at_limit(search, HIDDEN_LINKS_MAX_DEPTH, "levels of folders");
    DIR *listing = opendir(folder);
    if (!listing) {
        if (errno == EACCES || errno == ENOENT || errno == ENOTDIR)
            return true;
        return error_set(search->error, "cannot search the hidden %s for symlinks: %m", folder);
    }
    bool searched = true;
    while (searched) {
        const struct dirent *entry = readdir(listing);
        if (!entry)
            break;
        searched = search_entry(search, folder, entry->d_name, type_of(listing, entry), depth);
    }
    closedir(listing);
    return searched;
}

bool hidden_links_find(const struct grants *grants, const char *folder, enum hidden_kind kind,
                       struct strings *out, struct error *error)
{
    struct search search = {
        .grants = grants, .root = folder, .kind = kind, .out = out, .error = error};
    const bool searched = search_folder(&search, folder, 0);
    memory_strings_free(&search.folders);
    return searched;
}
