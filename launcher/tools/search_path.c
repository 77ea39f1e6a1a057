/*
 * Checks PATH against the mount plan. A shell skips an entry that is missing in the sandbox, and
 * silently runs another program of the same name.
 */
#include "launcher/tools/tools.h"

#include "common/text.h"
#include "launcher/fs/toolchains.h"
#include "launcher/tools/subprocess.h"

#include <dirent.h>

static bool is_hidden_by_user(const struct grants *grants, const char *path)
{
    const struct grant *grant = grants_find_containing(&grants->hide, path);
    return grant && grant->line->layer != LAYER_DEFAULT;
}

static bool has_entries(const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    const struct dirent *entry = readdir(listing);
    while (entry && entry->d_name[0] == '.')
        entry = readdir(listing);
    const bool found = entry != NULL;
    closedir(listing);
    return found;
}

/* Once /run/user/UID exists, gpg looks there for the socket that --gpg-agent puts in ~/.gnupg. */
static void redirect_gpg(const struct tool_context *tools, const char *link)
{
    AUTO_FREE char *runtime = memory_format("/run/user/%u", geteuid());
    if (!tools->grants->config->settings.gpg_agent || !path_within(link, runtime))
        return;
    AUTO_FREE char *sockets = path_join(runtime, "gnupg");
    AUTO_FREE char *target = path_join(tools->grants->home.text, ".gnupg");
    mount_plan_add(tools->plan, MOUNT_LINK, sockets, target);
}

/* Recreates the symlinks that lie in a folder that the sandbox replaces, as fnm's does. */
static bool restore_links(const struct tool_context *tools, const struct path *folder)
{
    for (size_t i = 0; i < folder->links.count; i++) {
        const char *link = folder->links.items[i];
        if (mount_plan_is_visible(tools->plan, link))
            continue;
        const enum mount_kind base = mount_plan_base_of(tools->plan, link)->kind;
        if (base != MOUNT_TEMP && base != MOUNT_EMPTY && base != MOUNT_VOLUME)
            return false;
        if (is_hidden_by_user(tools->grants, link))
            return true;
        mount_plan_add(tools->plan, MOUNT_LINK, link, folder->targets.items[i]);
        redirect_gpg(tools, link);
    }
    return true;
}

/* An agent's folder is a `state` volume that holds copies of the host's files. */
static bool is_copied(const struct tool_context *tools, const char *folder)
{
    const struct grant *volume = grants_find_containing(&tools->grants->volumes, folder);
    if (!volume || volume->line->id != KEY_STATE)
        return false;
    AUTO_FREE char *copy =
        memory_format("%s%s", volume->volume_folder, folder + strlen(volume->path.text));
    return has_entries(copy);
}

/*
 * A folder is not mounted unasked. That would show what the settings leave out, and its programs
 * often need the files beside the folder, as those of a Python environment do.
 */
static bool is_lost(const struct tool_context *tools, const char *entry)
{
    AUTO_PATH struct path folder = {0};
    if (!path_resolve("/", entry, &folder, NULL))
        return false;
    if (!folder.exists || is_hidden_by_user(tools->grants, folder.text))
        return false;
    if (copy_list_has_folder(tools->grants, folder.text))
        return false;
    if (!mount_plan_is_visible(tools->plan, folder.text))
        return has_entries(folder.text) && !is_copied(tools, folder.text) &&
               !toolchains_shows_programs(tools->grants, tools->plan, folder.text);
    return !restore_links(tools, &folder);
}

/* The git wrapper may have put a folder in front. */
static const char *planned_search_path(const struct tool_context *tools, const char *outside)
{
    for (size_t i = tools->variables->count; i > 0; i--) {
        if (text_starts_with(tools->variables->items[i - 1], "PATH="))
            return tools->variables->items[i - 1] + strlen("PATH=");
    }
    return outside;
}

/* uv links what it installs into ~/.local/bin, which is read-only, so it gets a folder of its own.
 */
static void add_uv_programs(const struct tool_context *tools, const char *search_path)
{
    AUTO_FREE char *home = path_join(tools->grants->config->xdg.data_home, "uv");
    bool is_private = false;
    GRANTS_EACH(volume, &tools->grants->volumes)
        is_private |= strcmp(volume->line->value, home) == 0;
    if (!is_private)
        return;
    AUTO_FREE char *uv = subprocess_locate(search_path, "uv");
    if (!uv)
        return;
    AUTO_FREE char *programs = path_join(home, "bin");
    AUTO_FREE char *extended =
        memory_format("%s:%s", planned_search_path(tools, search_path), programs);
    tools_set_variable(tools, "UV_TOOL_BIN_DIR", programs);
    tools_set_variable(tools, "UV_PYTHON_BIN_DIR", programs);
    tools_set_variable(tools, "PATH", extended);
}

void tools_search_path(const struct tool_context *tools)
{
    const char *search_path = getenv("PATH");
    if (!search_path)
        return;
    add_uv_programs(tools, search_path);
    AUTO_STRINGS struct strings seen = {0};
    AUTO_BUFFER struct buffer lost = {0};
    AUTO_FREE char *entries = memory_string(search_path);
    for (char *rest = entries; rest;) {
        const char *entry = strsep(&rest, ":");
        if (*entry != '/' || memory_strings_have(&seen, entry))
            continue;
        memory_strings_add(&seen, entry);
        if (is_lost(tools, entry))
            buffer_format(&lost, "\n  %s", entry);
    }
    if (lost.length > 0 && !tools->grants->config->settings.quiet)
        error_report("these folders of PATH are missing in the sandbox, so other programs may run "
                     "in place of theirs.\nTo show one, name it or its parent with --read; to "
                     "accept its loss, with --hide:%.*s",
                     (int)lost.length, lost.memory);
}
