#include "launcher/config/project.h"

#include "launcher/config/project_index.h"

static void add_outer_lists(struct project *project, const struct xdg_dirs *xdg, const char *root)
{
    AUTO_STRINGS struct strings lists = project_index_lists(xdg, root);
    for (size_t i = 0; i < lists.count; i++) {
        const char *list = lists.items[i];
        if (strcmp(list, project->list) != 0 && !memory_strings_have(&project->outer_lists, list))
            memory_strings_add(&project->outer_lists, list);
    }
}

bool project_find(const struct xdg_dirs *xdg, const char *workspace, struct project *out,
                  struct error *error)
{
    *out = (struct project){0};
    AUTO_PATH struct path home = {0};
    AUTO_PATH struct path folder = {0};
    if (!path_resolve("/", xdg->home, &home, error))
        return false;
    if (!path_resolve_typed(xdg->home, workspace, &folder, error))
        return false;
    if (!folder.exists || !S_ISDIR(folder.status.st_mode))
        return error_set(error, "--workspace %s: there is no such folder", workspace);
    out->workspace = memory_string(folder.text);
    out->checkout = checkout_find(folder.text, home.text);
    out->root =
        out->checkout.root ? checkout_main_worktree(&out->checkout) : memory_string(folder.text);
    out->list = project_index_list(xdg, out->root);
    do {
        AUTO_CHECKOUT struct checkout checkout = checkout_at(folder.text);
        AUTO_FREE char *main_worktree =
            checkout.is_linked ? checkout_main_worktree(&checkout) : NULL;
        add_outer_lists(out, xdg, folder.text);
        if (main_worktree)
            add_outer_lists(out, xdg, main_worktree);
    } while (path_go_up(folder.text));
    return true;
}

void project_free(struct project *project)
{
    free(project->workspace);
    checkout_free(&project->checkout);
    free(project->root);
    free(project->list);
    memory_strings_free(&project->outer_lists);
    *project = (struct project){0};
}
