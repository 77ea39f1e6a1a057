#include "launcher/fs/toolchains.h"

#include "common/text.h"
#include "launcher/fs/agent_commands.h"
#include "launcher/fs/hidden_links.h"
#include "launcher/fs/toolchain_paths.h"
#include "launcher/git/config.h"
#include "launcher/util/expand.h"

#include <dirent.h>
#include <fcntl.h>

enum {
    MAX_PROGRAMS = 4096,      /* entries that are looked at in a folder of programs */
    MAX_LOOSE_PROGRAMS = 256, /* the same in any other folder of PATH, where each is a mount */
    MAX_GIT_FILES = 64,
};

struct planner {
    const struct grants *grants;
    const struct strings *hidden;
    struct mount_plan *plan;
};

/* A run could point a link in a writable folder at anything, for the next run to read. */
static bool resolve(const struct planner *planner, const char *base, const char *text,
                    struct path *out)
{
    if (!path_resolve(base, text, out, NULL))
        return false;
    if (!out->exists || grants_has_writable_link(planner->grants, out))
        return false;
    for (size_t i = 0; i < planner->hidden->count; i++) {
        if (path_within(out->text, planner->hidden->items[i]))
            return false;
    }
    return S_ISDIR(out->status.st_mode) || S_ISREG(out->status.st_mode);
}

/* Tells whether only the read scope keeps the path from the command. */
static bool is_out_of_scope(const struct planner *planner, const char *path)
{
    return mount_plan_base_of(planner->plan, path)->kind == MOUNT_EMPTY &&
           !path_within(path, "/dev");
}

/* A folder above the project is likely to hold other projects too. */
static bool is_too_broad(const struct planner *planner, const struct path *path)
{
    const struct grants *grants = planner->grants;
    if (!S_ISDIR(path->status.st_mode))
        return false;
    if (path_within(grants_workspace(grants), path->text))
        return true;
    return hidden_links_is_too_broad(grants, path->text);
}

static void show_links(const struct planner *planner, const struct path *path)
{
    for (size_t i = 0; i < path->links.count; i++) {
        if (is_out_of_scope(planner, path->links.items[i]))
            mount_plan_add(planner->plan, MOUNT_LINK, path->links.items[i], path->targets.items[i]);
    }
}

static void mount_path(const struct planner *planner, const struct path *path)
{
    const struct path target = {.text = path->text, .exists = true, .status = path->status};
    if (is_out_of_scope(planner, path->text))
        mount_plan_add_source(planner->plan, MOUNT_READ, &target);
    show_links(planner, path);
}

static void show(const struct planner *planner, const struct path *path)
{
    if (!is_out_of_scope(planner, path->text) || !is_too_broad(planner, path))
        mount_path(planner, path);
}

static void show_named(const struct planner *planner, const char *base, const char *text)
{
    AUTO_PATH struct path path = {0};
    if (resolve(planner, base, text, &path))
        show(planner, &path);
}

static void show_usual_places(const struct planner *planner)
{
    for (const char *const *place = TOOLCHAIN_PATHS; *place; place++) {
        AUTO_FREE char *text = expand_start(*place, planner->grants->config->xdg.home);
        AUTO_PATH struct path path = {0};
        if (!text || *text != '/' || access(text, F_OK) < 0)
            continue;
        if (!resolve(planner, "/", text, &path))
            continue;
        if (**place == '/' && path.links.count == 0) /* a system folder, such as /snap */
            mount_path(planner, &path);
        else
            show(planner, &path);
    }
}

struct git_search {
    const struct planner *planner;
    const char *folder; /* of the file that is being read */
    struct strings *files;
};

static void note_git_path(const char *key, const char *value, void *context)
{
    static const char *const PATH_KEYS[] = {
        "core.excludesfile", "core.attributesfile", "core.hookspath",   "commit.template",
        "init.templatedir",  "http.sslcainfo",      "http.*.sslcainfo", "gpg.*.allowedsignersfile"};
    const struct git_search *search = context;
    const char *home = search->planner->grants->config->xdg.home;
    AUTO_FREE char *path =
        text_starts_with(value, "~/") ? path_join(home, value + 2) : memory_string(value);
    for (size_t i = 0; i < COUNT_OF(PATH_KEYS); i++) {
        if (*path == '/' && git_config_key_is(key, PATH_KEYS[i]))
            show_named(search->planner, "/", path);
    }
    if (!git_config_key_is(key, "include.path") && !git_config_key_is(key, "includeif.*.path"))
        return;
    AUTO_FREE char *file = *path == '/' ? memory_string(path) : path_join(search->folder, path);
    memory_strings_add(search->files, file);
}

static void show_git_config(const struct planner *planner)
{
    static const char *const FILES[] = {"${GIT_CONFIG_GLOBAL:-~/.gitconfig}",
                                        "${XDG_CONFIG_HOME:-~/.config}/git/config",
                                        "/etc/gitconfig"};
    AUTO_STRINGS struct strings files = {0};
    for (size_t i = 0; i < COUNT_OF(FILES); i++) {
        AUTO_FREE char *file = expand_start(FILES[i], planner->grants->config->xdg.home);
        memory_strings_add(&files, file);
    }
    for (size_t i = 0; i < files.count && i < MAX_GIT_FILES; i++) {
        AUTO_PATH struct path path = {0};
        if (!resolve(planner, "/", files.items[i], &path))
            continue;
        if (!S_ISREG(path.status.st_mode))
            continue;
        show(planner, &path);
        AUTO_FREE char *folder = memory_string(files.items[i]);
        path_go_up(folder);
        if (!grants_writable_root(planner->grants, path.text))
            git_config_visit(path.text, note_git_path,
                             &(struct git_search){planner, folder, &files});
    }
}

static void show_agent_commands(const struct planner *planner, const char *within)
{
    AUTO_STRINGS struct strings paths = agent_commands_paths(planner->grants);
    for (size_t i = 0; i < paths.count; i++) {
        AUTO_PATH struct path file = {0};
        if (!path_within(paths.items[i], within))
            continue;
        if (!resolve(planner, "/", paths.items[i], &file))
            continue;
        if (S_ISREG(file.status.st_mode))
            show(planner, &file);
    }
}

static bool has_entry(const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    return faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool has_one_of(const char *folder, const char *const *names)
{
    for (; *names; names++) {
        if (has_entry(folder, *names))
            return true;
    }
    return false;
}

static bool is_program_folder(const char *folder)
{
    for (const char *const *name = TOOLCHAIN_PATHS_PROGRAM_FOLDERS; *name; name++) {
        if (strcmp(basename(folder), *name) == 0)
            return true;
    }
    return false;
}

static void show_prefix(const struct planner *planner, const char *prefix)
{
    for (const char *const *name = TOOLCHAIN_PATHS_PREFIX_PARTS; *name; name++) {
        AUTO_PATH struct path part = {0};
        if (!resolve(planner, prefix, *name, &part))
            continue;
        if (path_within(part.text, prefix))
            show(planner, &part);
    }
}

/* Shows what the programs in this folder need beside them, unless that may be a project's code. */
static void show_installation(const struct planner *planner, const char *programs)
{
    static const char MODULES[] = "/node_modules/";
    AUTO_FREE char *parent = memory_format("%s/", programs);
    char *modules = strstr(parent, MODULES);
    if (modules) {
        modules[strlen(MODULES) - 1] = '\0';
        show_named(planner, "/", parent);
        return;
    }
    parent[strlen(programs)] = '\0';
    path_go_up(parent);
    AUTO_PATH struct path path = {0};
    if (!is_program_folder(programs) || !is_out_of_scope(planner, parent))
        return;
    if (!resolve(planner, "/", parent, &path))
        return;
    if (has_entry(parent, ".git") || is_too_broad(planner, &path))
        return;
    if (has_one_of(parent, TOOLCHAIN_PATHS_INSTALLATION_SIGNS))
        show(planner, &path);
    else if (has_one_of(parent, TOOLCHAIN_PATHS_PREFIX_SIGNS))
        show_prefix(planner, parent);
}

static void show_program(const struct planner *planner, const char *folder, const char *name)
{
    AUTO_PATH struct path program = {0};
    if (!resolve(planner, folder, name, &program))
        return;
    if (!S_ISREG(program.status.st_mode))
        return;
    if (is_out_of_scope(planner, program.text)) {
        if (!hidden_links_is_program(&program))
            return;
        AUTO_FREE char *programs = memory_string(program.text);
        path_go_up(programs);
        show_installation(planner, programs);
    }
    show(planner, &program);
}

/* In a folder that is visible, only the links can lead to something that is not. */
static void show_programs(const struct planner *planner, const char *folder)
{
    const bool is_visible = mount_plan_is_visible(planner->plan, folder);
    const size_t limit = is_visible ? MAX_PROGRAMS : MAX_LOOSE_PROGRAMS;
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    AUTO_STRINGS struct strings names = {0};
    size_t count = 0;
    for (const struct dirent *entry = readdir(listing); entry && count <= limit;
         entry = readdir(listing)) {
        count++;
        if (entry->d_type != DT_DIR && (!is_visible || entry->d_type != DT_REG))
            memory_strings_add(&names, entry->d_name);
    }
    closedir(listing);
    if (!is_visible && count > limit)
        return; /* The start then names the folder as missing. */
    for (size_t i = 0; i < names.count; i++)
        show_program(planner, folder, names.items[i]);
}

/* A package manager fills these folders with thousands of links, which stay in the system. */
static bool is_packaged(const char *folder)
{
    if (path_within(folder, "/usr"))
        return !path_within(folder, "/usr/local");
    return path_within(folder, "/nix") || path_within(folder, "/gnu");
}

static void show_path_entry(const struct planner *planner, const char *entry)
{
    AUTO_PATH struct path folder = {0};
    if (!resolve(planner, "/", entry, &folder))
        return;
    if (!S_ISDIR(folder.status.st_mode) || grants_writable_root(planner->grants, folder.text))
        return;
    if (is_out_of_scope(planner, folder.text)) {
        show_installation(planner, folder.text);
        if (is_program_folder(folder.text) && !has_entry(folder.text, ".git"))
            show(planner, &folder);
    } else if (!mount_plan_is_visible(planner->plan, folder.text)) {
        return;
    }
    show_links(planner, &folder);
    if (!is_packaged(folder.text))
        show_programs(planner, folder.text);
}

void toolchains_plan(const struct grants *grants, const struct strings *hidden,
                     struct mount_plan *plan)
{
    const struct planner planner = {grants, hidden, plan};
    show_usual_places(&planner);
    show_git_config(&planner);
    show_agent_commands(&planner, "/");
    const char *variable = getenv("PATH");
    AUTO_FREE char *entries = memory_string(variable ? variable : "");
    for (char *rest = entries; rest;) {
        const char *entry = strsep(&rest, ":");
        if (*entry == '/')
            show_path_entry(&planner, entry);
    }
}

void toolchains_plan_container(const struct grants *grants, const struct strings *hidden,
                               struct mount_plan *plan)
{
    if (grants->config->settings.read_scope != READ_SCOPE_RESTRICTED)
        show_agent_commands(&(struct planner){grants, hidden, plan}, grants->config->xdg.home);
}

bool toolchains_shows_programs(const struct grants *grants, const struct mount_plan *plan,
                               const char *folder)
{
    if (grants->config->settings.read_scope != READ_SCOPE_TOOLCHAINS)
        return false;
    for (size_t i = 0; i < plan->count; i++) {
        const struct mount_entry *entry = &plan->entries[i];
        AUTO_FREE char *parent = memory_string(entry->path);
        path_go_up(parent);
        if ((entry->kind == MOUNT_READ || entry->kind == MOUNT_LINK) && strcmp(parent, folder) == 0)
            return true;
    }
    return false;
}
