#include "launcher/backend/native/added_files.h"

#include "launcher/backend/native/mount_api.h"
#include "launcher/tools/tools.h"

#include <fcntl.h>
#include <linux/mount.h>

/* The command can write to this temporary folder, so no link on the way is followed. */
static int open_tools_folder(const struct overmounts *overmounts, const struct mount_plan *plan)
{
    errno = EROFS;
    if (mount_plan_base_of(plan, TOOLS_FOLDER)->kind != MOUNT_TEMP)
        return -1;
    AUTO_FREE char *above = memory_string(TOOLS_FOLDER);
    path_go_up(above);
    AUTO_CLOSE const int parent = mount_api_open(overmounts->root, above);
    mkdirat(parent, basename(TOOLS_FOLDER), S_IRWXU);
    return mount_api_open(overmounts->root, TOOLS_FOLDER);
}

static bool mount_file(struct overmounts *overmounts, const struct mount_plan *plan,
                       const char *path, struct reader content)
{
    AUTO_CLOSE const int tree = overmounts_new_file(overmounts, content);
    if (!mount_api_restrict(tree, MOUNT_ATTR_RDONLY, false))
        return false;
    const bool is_new = path_within(path, TOOLS_FOLDER);
    AUTO_CLOSE const int target =
        is_new ? open_tools_folder(overmounts, plan) : mount_api_open(overmounts->root, path);
    if (target < 0)
        return false;
    if (is_new)
        return mount_api_make_and_attach(tree, target, basename(path));
    return mount_api_attach(tree, target, "");
}

int added_files_mount(struct overmounts *overmounts, const struct mount_plan *plan, int list)
{
    AUTO_BUFFER struct buffer bytes = {0};
    if (!buffer_read_file(&bytes, list, SIZE_MAX / 2))
        return errno;
    int error = 0;
    struct reader rest = buffer_bytes(&bytes);
    const char *path;
    for (struct reader content; mount_plan_next_file(&rest, &path, &content);) {
        if (!mount_file(overmounts, plan, path, content))
            error = errno;
    }
    return error;
}
