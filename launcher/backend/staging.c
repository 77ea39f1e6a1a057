#include "launcher/backend/staging.h"

#include "launcher/backend/environment.h"
#include "launcher/tools/tools.h"

#include <ftw.h>

enum { MAX_OPEN_FOLDERS = 32 };

static bool put_node(const char *files, const struct node *node)
{
    const char *name = node->path + strlen(OUTFIT_FOLDER "/");
    if (node->kind == NODE_FILE)
        return path_replace_file(files, name, (struct reader){node->text, node->length});
    AUTO_FREE char *path = path_join(files, name);
    return symlink(node->text, path) == 0;
}

char *annex_make(const struct plan *plan, struct error *error)
{
    char annex[] = "/tmp/sbx-net-XXXXXX";
    const bool exists = mkdtemp(annex) != NULL;
    AUTO_FREE char *files = path_join(annex, "files");
    bool made = exists && mkdir(files, S_IRWXU) == 0;
    for (const struct node *node = plan->nodes; made && node < plan->nodes + plan->count; node++) {
        if ((node->kind == NODE_FILE || node->kind == NODE_SOCKET) &&
            path_within(node->path, OUTFIT_FOLDER))
            made = put_node(files, node);
    }
    if (made)
        return memory_string(annex);
    error_format(error, "cannot put the run's files in /tmp: %m");
    annex_remove(exists ? annex : NULL);
    return NULL;
}

void annex_redirect(const char *annex, const struct grants *grants, struct strings *environment)
{
    static const char *const VARIABLES[][2] = {{".cache", "XDG_CACHE_HOME"},
                                               {".npm", "npm_config_cache"},
                                               {".claude", "CLAUDE_CONFIG_DIR"},
                                               {".codex", "CODEX_HOME"}};
    AUTO_FREE char *files = path_join(annex, "files");
    for (size_t i = 0; i < environment->count; i++) {
        char *variable = memory_replaced(environment->items[i], OUTFIT_FOLDER, files);
        free(environment->items[i]);
        environment->items[i] = variable;
    }
    environment_set(environment, "TMPDIR", annex);
    GRANTS_EACH(grant, &grants->stores) {
        for (size_t i = 0; i < COUNT_OF(VARIABLES); i++) {
            if (strcmp(basename(grant->path.text), VARIABLES[i][0]) == 0)
                environment_set(environment, VARIABLES[i][1], grant->store);
        }
    }
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    remove(path);
    return 0;
}

void annex_remove(const char *annex)
{
    if (annex)
        nftw(annex, remove_entry, MAX_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
