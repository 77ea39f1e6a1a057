/*
 * With Plug'n'Play, Yarn runs a project's packages straight from its cache, and does not fetch a
 * missing one. So a project that was installed on the host gets copies of the archives that it
 * uses.
 */
#include "launcher/tools/tools.h"

#include "common/text.h"
#include "launcher/fs/tool_folders.h"

#include <fcntl.h>
#include <limits.h>

enum { MAX_MAP = 64 * 1024 * 1024, MAX_ARCHIVE = 512 * 1024 * 1024 };

/* A failure leaves the archive out, and Yarn then says that the project needs an install. */
static void copy_archive(const struct grants *grants, const struct grant *volume, int cache,
                         const char *name)
{
    if (faccessat(cache, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
        return;
    AUTO_FREE char *source = memory_format("%s/cache/%s", volume->path.text, name);
    AUTO_PATH struct path path = {0};
    if (!grants_resolve_path(grants, "", source, &path, NULL))
        return;
    if (!tool_folders_may_show(grants, path.text))
        return;
    AUTO_BUFFER struct buffer archive = {0};
    if (!path_read_file(path.text, MAX_ARCHIVE, &archive))
        return;
    AUTO_FREE char *folder = memory_format("/proc/self/fd/%d", cache);
    path_replace_file(folder, name, buffer_bytes(&archive));
}

static void copy_archives(const struct grants *grants, const struct grant *volume,
                          struct reader map)
{
    static const char MARK[] = "/berry/cache/";
    /* The command can write the volume, so a symlink there is not followed. */
    AUTO_FREE char *folder = path_join(volume->volume_folder, "cache");
    mkdir(folder, S_IRWXU);
    AUTO_CLOSE const int cache = open(folder, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    while (cache >= 0) {
        const char *found = memmem(map.data, map.length, MARK, strlen(MARK));
        if (!found)
            return;
        reader_take(&map, (size_t)(found - map.data) + strlen(MARK), NULL);
        char name[NAME_MAX + 1];
        if (!reader_to_string(reader_item(&map, '/'), name, sizeof name))
            continue;
        if (text_ends_with(name, ".zip"))
            copy_archive(grants, volume, cache, name);
    }
}

void tools_yarn(const struct tool_context *tools)
{
    static const char *const MAPS[] = {".pnp.cjs", ".pnp.data.json"};
    const struct grants *grants = tools->grants;
    GRANTS_EACH(volume, &grants->volumes) {
        if (!volume->path.exists || !text_ends_with(volume->line->value, "yarn/berry"))
            continue;
        for (size_t i = 0; i < COUNT_OF(MAPS); i++) {
            AUTO_FREE char *path = path_join(grants_workspace(grants), MAPS[i]);
            AUTO_BUFFER struct buffer map = {0};
            if (!path_read_file(path, MAX_MAP, &map))
                continue;
            if (map.length > 0)
                copy_archives(grants, volume, buffer_bytes(&map));
        }
    }
}
