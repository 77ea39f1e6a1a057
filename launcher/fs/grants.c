/* Questions to the grants. granting.c makes them. */
#include "launcher/fs/grants.h"

const char *grants_workspace(const struct grants *grants)
{
    return grants->writable.items[0].path.text;
}

const struct grant *grants_holder(const struct grant_list *list, const char *path)
{
    const struct grant *outermost = NULL;
    GRANTS_EACH(grant, list) {
        if (path_within(outermost ? outermost->path.text : path, grant->path.text))
            outermost = grant;
    }
    return outermost;
}

const struct path *grants_writable_tree(const struct grants *grants, const char *path)
{
    const struct grant *holder = grants_holder(&grants->writable, path);
    return holder ? &holder->path : NULL;
}

/* A link that the command could have planted must not choose what is lifted. */
static bool names(const struct grants *grants, const struct path *grant, const char *path)
{
    bool found = strcmp(grant->text, path) == 0;
    for (size_t i = 0; i < grant->links.count; i++) {
        if (grants_writable_tree(grants, grant->links.items[i]))
            return false;
        found |= strcmp(grant->links.items[i], path) == 0;
    }
    return found;
}

bool grants_lift(const struct grants *grants, const char *path, bool by_read)
{
    GRANTS_EACH(grant, &grants->writable) {
        if (grant->line && grant != grants->writable.items && names(grants, &grant->path, path))
            return true;
    }
    GRANTS_EACH(grant, &grants->read) {
        if (by_read && grant->line && names(grants, &grant->path, path))
            return true;
    }
    return false;
}

/* With a project's .venv/bin or node_modules/.bin on it, the command could supply any program. */
char *grants_search_path(const struct grants *grants)
{
    const char *variable = getenv("PATH");
    AUTO_FREE char *folders = memory_string(variable ? variable : "/usr/bin:/bin");
    AUTO_BUFFER struct buffer kept = {0};
    for (char *rest = folders; rest;) {
        const char *folder = strsep(&rest, ":");
        AUTO_PATH struct path path = {0};
        if (*folder == '/' && grants_resolve_path(grants, "PATH", folder, &path, NULL) &&
            !grants_writable_tree(grants, path.text))
            buffer_format(&kept, "%s%s", kept.length ? ":" : "", folder);
    }
    return kept.length ? memory_format("%.*s", (int)kept.length, kept.memory)
                       : memory_string("/usr/bin:/bin");
}

void grants_free(struct grants *grants)
{
    struct grant_list *const lists[] = {&grants->writable, &grants->read,   &grants->readonly,
                                        &grants->hide,     &grants->stores, &grants->sockets,
                                        &grants->links};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (size_t j = 0; j < lists[i]->count; j++) {
            path_free(&lists[i]->items[j].path);
            free(lists[i]->items[j].store);
        }
        free(lists[i]->items);
    }
    for (size_t i = 0; i < grants->rule_count; i++) {
        pattern_free(&grants->rules[i].pattern);
        path_free(&grants->rules[i].base);
    }
    free(grants->rules);
    path_free(&grants->home);
    free(grants->folder);
}
