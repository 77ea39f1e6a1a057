#include "launcher/tools/tools.h"

enum { MAX_FILE = 16 * 1024 * 1024 };

void tools_set(const struct tool_context *tools, const char *name, const char *value)
{
    AUTO_FREE char *variable = memory_format("%s=%s", name, value);
    memory_strings_add(tools->variables, variable);
}

bool tools_has_room(const struct tool_context *tools, const char *place)
{
    const struct mount_entry *ground = mount_plan_base_of(tools->plan, place);
    AUTO_PATH struct path target = {0};
    path_resolve("/", place, &target, NULL);
    const struct grant *hiding = grants_holder(&tools->grants->hide, target.text);
    return (ground->kind == MOUNT_ABSENT || ground->kind == MOUNT_EMPTY) &&
           (!hiding || hiding->line->layer == LAYER_DEFAULT);
}

bool tools_read(const struct tool_context *tools, const char *path, struct buffer *out)
{
    AUTO_PATH struct path source = {0};
    return grants_resolve_path(tools->grants, "", path, &source, NULL) && source.exists &&
           path_read_file(source.text, MAX_FILE, out);
}

void tools_put_file(const struct tool_context *tools, const char *place, struct reader content)
{
    struct mount_entry *node = mount_plan_put(tools->plan, MOUNT_FILE, place, NULL);
    node->text = memcpy(memory_zeroed(content.length + 1), content.data, content.length);
    node->length = content.length;
}

bool tools_put_socket(const struct tool_context *tools, const char *option, const char *place,
                      const char *source, struct error *error)
{
    AUTO_PATH struct path socket = {0};
    if (!grants_resolve_path(tools->grants, option, source, &socket, error))
        return false;
    if (!socket.exists || !S_ISSOCK(socket.status.st_mode))
        return error_set(error, "%s: there is no socket at %s", option, source);
    mount_plan_put(tools->plan, MOUNT_SOCKET, place, socket.text);
    return true;
}
