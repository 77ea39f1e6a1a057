#include "launcher/fs/tool_folders.h"

#include "launcher/util/expand.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>

enum { MAX_LISTED = 1024 }; /* entries that are looked at for one pattern */

struct tool_folder {
    const char *folder; /* as in defaults.ini */
    /* Locks must stay writable. A final slash matches no file, and a star no leading dot. */
    const char *const *patterns;
};

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* clang-format off */
static const struct tool_folder TOOL_FOLDERS[] = {
    {"${XDG_DATA_HOME:-~/.local/share}/uv", LIST("python/*", "tools/*")},
    {"${UV_PYTHON_INSTALL_DIR}", LIST("*")},
    {"${UV_TOOL_DIR}", LIST("*")},
    {"${GRADLE_USER_HOME:-~/.gradle}", LIST("init.d", "init.gradle", "init.gradle.kts", "jdks/*/",
        "wrapper/dists/*/*/*/", "wrapper/dists/*/*/*.ok")},
    {"~/.m2/wrapper", LIST("dists/*/*/")},
    {"~/.nuget", LIST("plugins")},
    {"~/.dotnet", LIST("dotnet", "host", "packs", "sdk", "sdk-manifests", "shared", "templates",
        "tools")},
};

/* Where filtered copies of the host's settings are mounted. */
static const struct tool_folder COPIES[] = {
    {"~/.nuget", LIST("NuGet/*", "NuGet/config/*")},
    {"${GRADLE_USER_HOME:-~/.gradle}", LIST("gradle.properties")},
};
/* clang-format on */

struct match {
    int parent;
    const char *name;
    struct path path; /* on the host; `status` is that of the entry that was found */
};

struct search {
    const struct grants *grants;
    const struct grant *volume;
    struct mount_plan *plan;
    void (*visit)(const struct search *search, const struct match *match);
    size_t listed;
};

static void search_folder(struct search *search, int folder, const char *path, const char *pattern);

/* `rest` is what follows this entry's part of the pattern. A symlink is never followed. */
static void search_entry(struct search *search, int parent, const char *parent_path,
                         const char *name, const char *rest)
{
    struct match match = {parent, name, {.exists = true}};
    if (fstatat(parent, name, &match.path.status, AT_SYMLINK_NOFOLLOW) < 0)
        return;
    AUTO_FREE char *path = path_join(parent_path, name);
    match.path.text = path;
    const mode_t mode = match.path.status.st_mode;
    if (S_ISDIR(mode) && rest[0] && rest[1]) {
        AUTO_CLOSE const int folder =
            openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        search_folder(search, folder, path, rest + 1);
    } else if (S_ISDIR(mode) || S_ISLNK(mode) || (S_ISREG(mode) && !*rest)) {
        search->visit(search, &match);
    }
}

static void search_folder(struct search *search, int folder, const char *path, const char *pattern)
{
    const char *rest = strchrnul(pattern, '/');
    AUTO_FREE char *part = memory_format("%.*s", (int)(rest - pattern), pattern);
    if (!strchr(part, '*')) {
        search_entry(search, folder, path, part, rest);
        return;
    }
    DIR *listing = fdopendir(openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!listing)
        return;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        search->listed++;
        if (search->listed > MAX_LISTED)
            break;
        if (fnmatch(part, entry->d_name, FNM_PERIOD) == 0)
            search_entry(search, folder, path, entry->d_name, rest);
    }
    closedir(listing);
}

static const char *const *find_patterns(const struct search *search,
                                        const struct tool_folder *table, size_t count)
{
    const struct setting *line = search->volume->line;
    for (size_t i = 0; line->id == KEY_CACHE && i < count; i++) {
        AUTO_FREE char *folder = expand_start(table[i].folder, search->grants->config->xdg.home);
        if (folder && strcmp(folder, line->value) == 0)
            return table[i].patterns;
    }
    return NULL;
}

/* Searches `root`, which is the host's folder or the volume's. Fails at the limit. */
static bool search_volume(struct search *search, const char *root, const struct tool_folder *table,
                          size_t count)
{
    const char *const *pattern = find_patterns(search, table, count);
    if (!pattern)
        return true;
    AUTO_CLOSE const int folder = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    bool is_complete = true;
    for (; folder >= 0 && *pattern; pattern++) {
        search->listed = 0;
        search_folder(search, folder, search->volume->path.text, *pattern);
        is_complete &= search->listed <= MAX_LISTED;
    }
    return is_complete;
}

bool tool_folders_may_show(const struct grants *grants, const char *path)
{
    if (grants_find_containing(&grants->hide, path))
        return false;
    const struct settings *settings = &grants->config->settings;
    return (settings->read_scope != READ_SCOPE_RESTRICTED && !settings_use_container(settings)) ||
           grants_find_containing(&grants->read, path);
}

/* A symlink is recreated without mounting its target, so the symlink exposes nothing new. */
static void show_entry(const struct search *search, const struct match *match)
{
    const char *path = match->path.text;
    if (!tool_folders_may_show(search->grants, path))
        return;
    if (strcmp(mount_plan_base_of(search->plan, path)->path, search->volume->path.text) != 0)
        return;
    if (!S_ISLNK(match->path.status.st_mode)) {
        mount_plan_add_source(search->plan, MOUNT_READ, &match->path);
        return;
    }
    char target[PATH_MAX] = {0};
    if (readlinkat(match->parent, match->name, target, sizeof target - 1) > 0)
        mount_plan_add(search->plan, MOUNT_LINK, path, target);
}

void tool_folders_plan(const struct grants *grants, struct mount_plan *plan)
{
    GRANTS_EACH(volume, &grants->volumes) {
        if (!volume->path.exists)
            continue;
        struct search search = {grants, volume, plan, show_entry, 0};
        if (!search_volume(&search, volume->path.text, TOOL_FOLDERS, COUNT_OF(TOOL_FOLDERS)))
            error_report("WARNING: %s has more than %d entries of one kind, and the command sees "
                         "only some.\nTo show all of it, read-only, add: --read %s",
                         volume->path.text, MAX_LISTED, volume->path.text);
    }
}

/* Only an empty folder is removed, and init makes mount points with this mode. */
static void remove_unused_folder(const struct search *search, const struct match *match)
{
    (void)search;
    if (match->path.status.st_mode != (S_IFDIR | S_IRWXU))
        return;
    if (access(match->path.text, F_OK) < 0)
        unlinkat(match->parent, match->name, AT_REMOVEDIR);
}

static void remove_unused_file(const struct search *search, const struct match *match)
{
    const struct stat *status = &match->path.status;
    if (status->st_mode != (S_IFREG | S_IRUSR | S_IWUSR) || status->st_size > 0)
        return;
    if (!mount_plan_base_at(search->plan, match->path.text))
        unlinkat(match->parent, match->name, 0);
}

void tool_folders_prune(const struct grants *grants, struct mount_plan *plan)
{
    GRANTS_EACH(volume, &grants->volumes) {
        struct search search = {grants, volume, plan, remove_unused_folder, 0};
        search_volume(&search, volume->volume_folder, TOOL_FOLDERS, COUNT_OF(TOOL_FOLDERS));
        search.visit = remove_unused_file;
        search_volume(&search, volume->volume_folder, COPIES, COUNT_OF(COPIES));
    }
}
