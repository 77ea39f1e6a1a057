#include "launcher/config/project_index.h"

#include "allowlist/file.h"
#include "common/text.h"
#include "launcher/config/allowlist_file.h"
#include "launcher/util/path.h"
#include "launcher/util/sha256.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>

/*
 * The index has one file for each folder, with the names of that folder's allowlists. It also has a
 * symlink for each allowlist, which points to the project's last known location. The number in the
 * folder's name is the version of this format.
 */
#define INDEX_FOLDER "project-index-1"

enum { MAX_INDEX_SIZE = 1024 * 1024 };

static char *list_named(const struct xdg_dirs *xdg, const char *name)
{
    return memory_format("%s/projects/%s/allowlist", xdg->config, name);
}

static char *list_at(const struct xdg_dirs *xdg, const char *root)
{
    AUTO_FREE char *name = sha256_file_name(root);
    return list_named(xdg, name);
}

static bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

/* Inode numbers are reused, so a folder with no birth time is identified by its path alone. */
static char *index_file(const struct xdg_dirs *xdg, const char *folder)
{
    struct statx status;
    const bool found = statx(AT_FDCWD, folder, 0, STATX_INO | STATX_BTIME, &status) == 0;
    if (found && (status.stx_mask & STATX_BTIME) && status.stx_btime.tv_sec != 0)
        return memory_format("%s/" INDEX_FOLDER "/%llx-%llx.%x", xdg->state, status.stx_ino,
                             status.stx_btime.tv_sec, status.stx_btime.tv_nsec);
    AUTO_FREE char *name = sha256_file_name(folder);
    return memory_format("%s/" INDEX_FOLDER "/%s.path", xdg->state, name);
}

/* A folder's name may hold a newline, so a NUL ends each name. */
static struct strings read_names(const char *file)
{
    struct strings names = {0};
    AUTO_BUFFER struct buffer bytes = {0};
    path_read_file(file, MAX_INDEX_SIZE, &bytes);
    struct reader rest = buffer_bytes(&bytes);
    for (struct reader name; reader_until(&rest, '\0', &name);)
        memory_strings_add(&names, name.data);
    return names;
}

static void add_if_present(struct strings *lists, const char *list)
{
    if (memory_strings_have(lists, list))
        return;
    if (exists(list))
        memory_strings_add(lists, list);
}

struct strings project_index_lists(const struct xdg_dirs *xdg, const char *folder)
{
    struct strings lists = {0};
    AUTO_FREE char *own = list_at(xdg, folder);
    add_if_present(&lists, own);
    AUTO_FREE char *file = index_file(xdg, folder);
    AUTO_STRINGS struct strings names = read_names(file);
    for (size_t i = names.count; i-- > 0;) {
        AUTO_FREE char *list = list_named(xdg, names.items[i]);
        add_if_present(&lists, list);
    }
    return lists;
}

static char *location_link(const struct xdg_dirs *xdg, const char *name)
{
    return memory_format("%s/" INDEX_FOLDER "/%s", xdg->state, name);
}

char *project_index_location(const struct xdg_dirs *xdg, const char *name)
{
    AUTO_FREE char *link = location_link(xdg, name);
    char target[PATH_MAX] = {0};
    if (readlink(link, target, sizeof target - 1) <= 0)
        return NULL;
    return memory_string(target);
}

bool project_index_was_at(const struct xdg_dirs *xdg, const char *folder, const char *earlier)
{
    AUTO_FREE char *file = index_file(xdg, folder);
    AUTO_STRINGS struct strings names = read_names(file);
    AUTO_FREE char *name = sha256_file_name(earlier);
    return memory_strings_have(&names, name);
}

static bool belongs_to_another(const struct xdg_dirs *xdg, const char *name, const char *folder)
{
    AUTO_FREE char *location = project_index_location(xdg, name);
    if (!location || strcmp(location, folder) == 0)
        return false;
    return exists(location);
}

char *project_index_list(const struct xdg_dirs *xdg, const char *root)
{
    AUTO_FREE char *own = list_at(xdg, root);
    if (exists(own))
        return memory_string(own);
    AUTO_FREE char *file = index_file(xdg, root);
    AUTO_STRINGS struct strings names = read_names(file);
    for (size_t i = names.count; i-- > 0;) {
        AUTO_FREE char *list = list_named(xdg, names.items[i]);
        if (!exists(list))
            continue;
        if (!belongs_to_another(xdg, names.items[i], root))
            return memory_string(list);
    }
    return memory_string(own);
}

static void set_location(const struct xdg_dirs *xdg, const char *name, const char *folder)
{
    AUTO_FREE char *link = location_link(xdg, name);
    unlink(link);
    if (symlink(folder, link) < 0)
        return; /* Harmless: last_location() falls back, which at worst costs a notice. */
}

static bool append_name(const char *file, const char *name)
{
    AUTO_CLOSE const int fd = open(file, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    const size_t size = strlen(name) + 1;
    return write(fd, name, size) == (ssize_t)size;
}

/* Returns whether the folder is new at this path. */
static bool add_folder(const struct xdg_dirs *xdg, const char *folder)
{
    AUTO_FREE char *file = index_file(xdg, folder);
    AUTO_FREE char *name = sha256_file_name(folder);
    AUTO_STRINGS struct strings names = read_names(file);
    if (names.count > 0 && strcmp(names.items[names.count - 1], name) == 0)
        return false;

    AUTO_FREE char *index = path_join(xdg->state, INDEX_FOLDER);
    xdg_make_folder(index, NULL);
    if (!append_name(file, name))
        return true; /* A later move of the folder is then reported, but not followed. */
    set_location(xdg, name, folder);
    for (size_t i = 0; i < names.count; i++) {
        if (!belongs_to_another(xdg, names.items[i], folder))
            set_location(xdg, names.items[i], folder);
    }
    return true;
}

/* An allowlist that is older than the index names its project only in its first line. */
static char *last_location(const struct xdg_dirs *xdg, const char *name, struct reader text)
{
    char *location = project_index_location(xdg, name);
    if (location)
        return location;
    reader_skip(&text, "\xef\xbb\xbf");
    struct reader line = file_next_line(&text);
    if (!reader_skip(&line, ALLOWLIST_FILE_PROJECT_HEADING))
        return NULL;
    return memory_format("%.*s", (int)line.length, line.data);
}

/* A line that does not parse may have been meant as a deny rule. */
static bool restricts(struct reader text)
{
    while (text.length > 0) {
        AUTO_RULE struct rule rule;
        if (!rule_parse(file_next_line(&text), false, &rule, NULL))
            return true;
        if (rule.deny || rule_restricts(&rule))
            return true;
    }
    return false;
}

static void report_if_orphaned(const struct xdg_dirs *xdg, const char *name, const char *root)
{
    AUTO_FREE char *list = list_named(xdg, name);
    AUTO_BUFFER struct buffer text = {0};
    if (!path_read_file(list, FILE_MAX_SIZE, &text))
        return;
    AUTO_FREE char *location = last_location(xdg, name, buffer_bytes(&text));
    if (!location)
        return;
    if (exists(location))
        return;
    if (!restricts(buffer_bytes(&text)))
        return;
    AUTO_FREE char *own = project_index_list(xdg, root);
    error_report("the project %s is gone, and its deny rules do not apply here.\n"
                 "If this is that project, move its rules from\n  %s\nto\n  %s\n"
                 "If it is gone for good, remove the first file.",
                 location, list, own);
}

static void report_orphans(const struct xdg_dirs *xdg, const char *root)
{
    AUTO_FREE char *projects = path_join(xdg->config, "projects");
    DIR *listing = opendir(projects);
    if (!listing)
        return;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        if (entry->d_name[0] != '.')
            report_if_orphaned(xdg, entry->d_name, root);
    }
    closedir(listing);
}

void project_index_update(const struct xdg_dirs *xdg, const char *root)
{
    if (!add_folder(xdg, root))
        return;
    for (AUTO_FREE char *above = memory_string(root); path_go_up(above);) {
        AUTO_STRINGS struct strings lists = project_index_lists(xdg, above);
        if (lists.count > 0)
            add_folder(xdg, above);
    }
    report_orphans(xdg, root);
}
