#include "launcher/log/origin.h"

#include "audit/record.h"
#include "audit/scan.h"
#include "launcher/config/project_index.h"

#include <ctype.h>
#include <fcntl.h>

static char *unescape(const char *text)
{
    char *bytes = memory_zeroed(strlen(text) + 1);
    for (char *end = bytes; *text; end++) {
        if (text[0] == '\\' && text[1] == 'x' && isxdigit((unsigned char)text[2]) &&
            isxdigit((unsigned char)text[3])) {
            *end = (char)strtol((char[]){text[2], text[3], '\0'}, NULL, 16);
            text += strlen("\\xNN");
        } else {
            *end = *text++;
        }
    }
    return bytes;
}

/* Returns an absolute path, or NULL. A path that is not UTF-8 was logged with escapes. */
static char *read_path(const json_t *record, const char *key)
{
    const char *text = scan_text(record, key);
    if (text[0] != '/')
        return NULL;
    AUTO_FREE char *bytes = unescape(text);
    json_auto_t *logged = record_string(bytes);
    return memory_string(json_equal(logged, json_object_get(record, key)) ? bytes : text);
}

char *origin_infer_project(const struct xdg_dirs *xdg, const char *workspace)
{
    AUTO_PATH struct path home = {0};
    if (!path_resolve("/", xdg->home, &home, NULL))
        return memory_string(workspace);
    AUTO_CHECKOUT struct checkout checkout = checkout_find(workspace, home.text);
    return checkout.root ? checkout_main_worktree(&checkout) : memory_string(workspace);
}

struct origin origin_of_log(const struct xdg_dirs *xdg, const char *log)
{
    struct scan scan = {.fd = open(log, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)};
    if (scan.fd < 0)
        return (struct origin){0};
    struct origin origin = {.is_live = scan_is_live(scan.fd)};
    json_auto_t *record = scan_next(&scan, false);
    scan_close(&scan);
    origin.workspace = read_path(record, "workspace");
    if (!origin.workspace)
        return origin;
    origin.project = read_path(record, "project");
    origin.is_recorded = origin.project != NULL;
    if (!origin.is_recorded)
        origin.project = origin_infer_project(xdg, origin.workspace);
    return origin;
}

bool origin_is_in(const struct xdg_dirs *xdg, const struct origin *origin, const char *root)
{
    if (!origin->project)
        return false;
    if (strcmp(origin->project, root) == 0)
        return true;
    if (path_within(origin->project, root)) {
        AUTO_CHECKOUT struct checkout own = checkout_at(origin->project);
        return own.root == NULL;
    }
    if (access(origin->project, F_OK) == 0)
        return false;
    return project_index_was_at(xdg, root, origin->project);
}

void origin_free(struct origin *origin)
{
    free(origin->workspace);
    free(origin->project);
    *origin = (struct origin){0};
}
