#include "launcher/tools/tools.h"

enum { MAX_FILE = 16 * 1024 * 1024 };

void outfit_set(const struct outfit *outfit, const char *name, const char *value)
{
    AUTO_FREE char *variable = memory_format("%s=%s", name, value);
    memory_strings_add(outfit->variables, variable);
}

bool outfit_has_room(const struct outfit *outfit, const char *place)
{
    const struct node *ground = plan_ground_of(outfit->plan, place);
    AUTO_PATH struct path target = {0};
    path_resolve("/", place, &target, NULL);
    const struct grant *hiding = grants_holder(&outfit->grants->hide, target.text);
    return (ground->kind == NODE_ABSENT || ground->kind == NODE_EMPTY) &&
           (!hiding || hiding->line->layer == LAYER_DEFAULT);
}

bool outfit_read(const struct outfit *outfit, const char *path, struct buffer *out)
{
    AUTO_PATH struct path source = {0};
    return grants_resolve_path(outfit->grants, "", path, &source, NULL) && source.exists &&
           path_read_file(source.text, MAX_FILE, out);
}

void outfit_put_file(const struct outfit *outfit, const char *place, struct reader content)
{
    struct node *node = plan_put(outfit->plan, NODE_FILE, place, NULL);
    node->text = memcpy(memory_zeroed(content.length + 1), content.data, content.length);
    node->length = content.length;
}

bool outfit_put_socket(const struct outfit *outfit, const char *option, const char *place,
                       const char *source, struct error *error)
{
    AUTO_PATH struct path socket = {0};
    if (!grants_resolve_path(outfit->grants, option, source, &socket, error))
        return false;
    if (!socket.exists || !S_ISSOCK(socket.status.st_mode))
        return error_set(error, "%s: there is no socket at %s", option, source);
    plan_put(outfit->plan, NODE_SOCKET, place, socket.text);
    return true;
}
