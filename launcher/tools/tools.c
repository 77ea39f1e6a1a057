#include "launcher/tools/tools.h"

#include "common/text.h"

enum { MAX_FILE = 16 * 1024 * 1024 };

void tools_set_variable(const struct tool_context *tools, const char *name, const char *value)
{
    AUTO_FREE char *variable = memory_format("%s=%s", name, value);
    memory_strings_add(tools->variables, variable);
}

/* This variable leaves GIT_CONFIG_COUNT to the user. git reads it as a shell would. */
void tools_add_git_config(const struct tool_context *tools, const char *key, const char *value)
{
    static const char START[] = "GIT_CONFIG_PARAMETERS=";
    AUTO_FREE char *quoted_key = memory_replaced(key, "'", "'\\''");
    AUTO_FREE char *quoted_value = memory_replaced(value, "'", "'\\''");
    AUTO_FREE char *setting = memory_format("'%s'='%s'", quoted_key, quoted_value);
    for (size_t i = 0; i < tools->variables->count; i++) {
        char **variable = &tools->variables->items[i];
        if (!text_starts_with(*variable, START))
            continue;
        AUTO_FREE char *earlier = *variable;
        *variable = memory_format("%s %s", earlier, setting);
        return;
    }
    tools_set_variable(tools, "GIT_CONFIG_PARAMETERS", setting);
}

bool tools_is_empty_by_default(const struct tool_context *tools, const char *destination)
{
    const struct mount_entry *base = mount_plan_base_of(tools->plan, destination);
    AUTO_PATH struct path target = {0};
    path_resolve("/", destination, &target, NULL);
    const struct grant *hide_grant = grants_find_containing(&tools->grants->hide, target.text);
    return (base->kind == MOUNT_ABSENT || base->kind == MOUNT_EMPTY) &&
           (!hide_grant || hide_grant->line->layer == LAYER_DEFAULT);
}

bool tools_read(const struct tool_context *tools, const char *path, struct buffer *out)
{
    AUTO_PATH struct path source = {0};
    if (!grants_resolve_path(tools->grants, "", path, &source, NULL))
        return false;
    if (!source.exists)
        return false;
    /* A running command could put a link there after the check, to have a hidden file copied. */
    if (tools->late_files && grants_writable_root(tools->grants, source.text))
        return false;
    return path_read_file(source.text, MAX_FILE, out);
}

static struct mount_entry *give_file(const struct tool_context *tools, const char *destination,
                                     struct buffer *content)
{
    struct mount_plan *plan = tools->late_files ? tools->late_files : tools->plan;
    struct mount_entry *entry = mount_plan_replace(plan, MOUNT_FILE, destination, NULL);
    *buffer_reserve(content, 1) = '\0';
    if (content->start > 0)
        memmove(content->memory, content->memory + content->start, content->length + 1);
    entry->text = content->memory;
    entry->length = content->length;
    *content = (struct buffer){0};
    return entry;
}

void tools_give_file(const struct tool_context *tools, const char *destination,
                     struct buffer *content)
{
    give_file(tools, destination, content);
}

void tools_put_file(const struct tool_context *tools, const char *destination,
                    struct reader content)
{
    struct buffer copy = {0};
    buffer_reserve(&copy, content.length + 1);
    buffer_add(&copy, content.data, content.length);
    tools_give_file(tools, destination, &copy);
}

bool tools_extend_file(const struct tool_context *tools, const char *destination,
                       const char *source, struct reader ending)
{
    if (!tools->has_init)
        return false;
    AUTO_PATH struct path file = {0};
    if (!grants_resolve_path(tools->grants, "", source, &file, NULL))
        return false;
    if (!file.exists || !S_ISREG(file.status.st_mode) || file.status.st_size > MAX_FILE)
        return false;
    if (grants_writable_root(tools->grants, file.text))
        return false;
    if (access(file.text, R_OK) < 0)
        return false;
    struct buffer text = {0};
    buffer_add(&text, file.text, strlen(file.text) + 1);
    buffer_add(&text, ending.data, ending.length);
    give_file(tools, destination, &text)->has_source = true;
    return true;
}

/* Mirrors the nearest folder that exists, as only a mirror can hold a new mount point. */
bool tools_put_system_file(const struct tool_context *tools, const char *name,
                           struct reader content)
{
    AUTO_PATH struct path file = {0};
    if (!path_resolve("/", name, &file, NULL))
        return false;
    if (!mount_plan_is_visible(tools->plan, file.text) ||
        grants_writable_root(tools->grants, file.text))
        return false;
    AUTO_FREE char *above = memory_string(file.text);
    struct path folder = {.text = above};
    while (!file.exists && path_go_up(above)) {
        if (lstat(above, &folder.status) < 0)
            continue;
        if (!S_ISDIR(folder.status.st_mode) || strcmp(above, "/") == 0)
            return false;
        mount_plan_add_source(tools->plan, MOUNT_MIRROR, &folder);
        break;
    }
    tools_put_file(tools, file.text, content);
    return true;
}

bool tools_put_socket(const struct tool_context *tools, const char *option, const char *destination,
                      const char *source, struct error *error)
{
    AUTO_PATH struct path socket = {0};
    if (!grants_resolve_path(tools->grants, option, source, &socket, error))
        return false;
    if (!socket.exists || !S_ISSOCK(socket.status.st_mode))
        return error_set(error, "%s: there is no socket at %s", option, source);
    mount_plan_replace(tools->plan, MOUNT_SOCKET, destination, socket.text);
    return true;
}
