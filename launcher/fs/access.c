#include "launcher/fs/access.h"

#include "common/text.h"
#include "launcher/fs/devices.h"
#include "launcher/fs/pattern_matches.h"
#include "launcher/fs/pid_files.h"

/* Returns the path of the nearest overmount of this kind at or above `path`. */
static char *overmount_path(const struct mount_plan *plan, enum mount_kind kind, const char *path)
{
    const char *found = path;
    for (size_t i = 0; i < plan->count; i++) {
        if (plan->entries[i].kind == kind && path_within(path, plan->entries[i].path))
            found = plan->entries[i].path;
    }
    return memory_string(found);
}

/* Returns the most specific grant, or the administrator's, since no option can override that. */
static const struct grant *find_cause(const struct grant_list *list, const char *path)
{
    const struct grant *cause = NULL;
    GRANTS_EACH(grant, list) {
        if (!path_within(path, grant->path.text))
            continue;
        if (grant->line && grant->line->layer == LAYER_ADMIN)
            return grant;
        if (!cause || path_within(grant->path.text, cause->path.text))
            cause = grant;
    }
    return cause && cause->line && cause->line->layer != LAYER_DEFAULT ? cause : NULL;
}

/* Fills result->why with the setting that covers the path. Returns its grant, or NULL if none. */
static const struct grant *explain_by_setting(const struct grant_list *list, const char *path,
                                              struct path_access *result)
{
    const struct grant *grant = find_cause(list, path);
    if (!grant)
        return NULL;
    const struct setting *line = grant->line;
    AUTO_FREE char *origin = settings_origin(line);
    if (grant->origin == GRANT_NAMED) {
        error_format(&result->why, "%s = %s (%s)", line->key->name, grant->path.text, origin);
        return grant;
    }
    result->pattern = line->written;
    error_format(&result->why, "%s = %s (%s) %s %s", line->key->name, line->written, origin,
                 grant->origin == GRANT_MATCHED ? "matches" : "cannot be searched for in",
                 grant->path.text);
    return grant;
}

static bool is_socket(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return false;
    return S_ISSOCK(status.st_mode);
}

static struct path_access hidden_access(const struct grants *grants, const char *mount_path)
{
    struct path_access result = {.kind = ACCESS_HIDDEN};
    const struct grant *cause = explain_by_setting(&grants->hide, mount_path, &result);
    if (!cause) {
        if (is_socket(mount_path)) {
            error_format(&result.why, "it is a socket of the host's");
            error_format(&result.remedy, "--socket %s", mount_path);
            return result;
        }
        error_format(&result.why, "%s is hidden by default, as it can hold secrets", mount_path);
    }
    if (!cause || cause->line->layer != LAYER_ADMIN)
        error_format(&result.remedy, "--read %s", mount_path);
    return result;
}

static struct path_access readonly_access(const struct grants *grants, const struct layout *layout,
                                          const char *mount_path)
{
    struct path_access result = {.kind = ACCESS_READ_ONLY};
    for (size_t i = 0; i < layout->fixed.count; i++) {
        if (strcmp(layout->fixed.items[i].path, mount_path) == 0) {
            error_format(&result.why, "it is %s", layout->fixed.items[i].role);
            return result;
        }
    }
    if (!explain_by_setting(&grants->readonly, mount_path, &result))
        error_format(&result.why, "git obeys or runs %s on the host", mount_path);
    error_format(&result.remedy, "--write %s", mount_path);
    return result;
}

static bool is_in_checkout(const struct grants *grants, const char *path)
{
    const struct checkout *checkout = &grants->config->project.checkout;
    return checkout->repository && path_within(path, checkout->root) &&
           !path_within(checkout->root, grants_workspace(grants));
}

static void explain_absence(const struct settings *settings, const char *path, struct error *why)
{
    AUTO_FREE char *origin = settings_origin(settings_last(settings, KEY_READ_SCOPE));
    if (path_within(path, "/dev"))
        error_format(why, "the sandbox has only the basic devices");
    else if (settings->read_scope == READ_SCOPE_TOOLCHAINS)
        error_format(
            why, "read-scope = toolchains (%s) shows only the system, toolchains and this project",
            origin);
    else
        error_format(why, "the read scope is restricted");
}

static struct path_access base_mount_access(const struct grants *grants,
                                            const struct mount_entry *base, const char *path)
{
    struct path_access result = {.kind = ACCESS_REPLACED};
    switch (base->kind) {
    case MOUNT_WRITE:
        result.kind = ACCESS_WRITABLE;
        if (path_within(path, grants_workspace(grants)))
            error_format(&result.why, "it is in the workspace");
        else if (!explain_by_setting(&grants->writable, path, &result))
            error_format(&result.why, "it is in the workspace's git repository");
        break;
    case MOUNT_SOCKET:
        result.kind = ACCESS_WRITABLE;
        if (!explain_by_setting(&grants->sockets, path, &result))
            error_format(&result.why, "it leads to your ssh or gpg agent");
        break;
    case MOUNT_READ:
    case MOUNT_MIRROR:
    case MOUNT_LINK:
        result =
            (struct path_access){.kind = ACCESS_READ_ONLY, .why = {"it is outside the workspace"}};
        if (grants_writable_root(grants, path))
            explain_by_setting(&grants->read, path, &result);
        if (is_in_checkout(grants, path) && !grants_writable_root(grants, path))
            error_format(&result.remedy, "--whole-repo");
        else
            error_format(&result.remedy, "--write %s", path);
        break;
    case MOUNT_EMPTY:
        result = (struct path_access){.kind = ACCESS_HIDDEN};
        explain_absence(&grants->config->settings, path, &result.why);
        error_format(&result.remedy, "--read %s", path);
        break;
    case MOUNT_VOLUME:
        error_format(&result.why, "%s is mounted in place of %s", base->text, base->path);
        error_format(&result.remedy, "--read %s", path);
        break;
    case MOUNT_FILE:
        error_format(&result.why, "the sandbox gets a read-only version made for it");
        break;
    default:
        error_format(&result.why, "the sandbox has a %s of its own", base->path);
        break;
    }
    return result;
}

/* The basic devices are the same in every run, and are explained with the other base mounts. */
static void explain_device(const struct grants *grants, const struct path *path,
                           struct path_access *result)
{
    if (explain_by_setting(&grants->devices, path->text, result))
        result->kind = ACCESS_WRITABLE;
    else if (result->kind == ACCESS_HIDDEN && devices_check(path, NULL))
        error_format(&result->remedy, "--device %s", path->text);
}

static struct path_access planned_access(const struct grants *grants, const struct layout *layout,
                                         const char *path)
{
    const struct mount_plan *plan = &layout->plan;
    const struct mount_entry *base = mount_plan_base_of(plan, path);
    if (mount_plan_is_under(plan, MOUNT_MASK, path)) {
        AUTO_FREE char *mount_path = overmount_path(plan, MOUNT_MASK, path);
        return hidden_access(grants, mount_path);
    }
    if (mount_plan_is_under(plan, MOUNT_READONLY, path)) {
        AUTO_FREE char *mount_path = overmount_path(plan, MOUNT_READONLY, path);
        return readonly_access(grants, layout, mount_path);
    }
    if (mount_plan_is_under(plan, MOUNT_PRIVATE, path)) {
        AUTO_FREE char *mount_path = overmount_path(plan, MOUNT_PRIVATE, path);
        struct path_access result = {
            .kind = ACCESS_READ_ONLY,
            .why = {"git obeys or runs it on the host, so writes go to a private copy"}};
        error_format(&result.remedy, "--write %s", mount_path);
        return result;
    }
    if (base->kind == MOUNT_ABSENT)
        return hidden_access(grants, base->path);
    return base_mount_access(grants, base, path);
}

/*
 * Adds to result->why any pattern that will cover a missing path once the path exists. The kind of
 * access stays the same, because a run that starts now does not protect the path.
 */
static void mention_pattern(const struct grants *grants, enum key_id key, const struct path *path,
                            struct path_access *result)
{
    SETTINGS_EACH(line, &grants->config->settings, key) {
        if (result->pattern || !pattern_matches_cover(grants, line, path, true))
            continue;
        AUTO_FREE char *origin = settings_origin(line);
        AUTO_FREE char *why = memory_string(result->why.text);
        error_format(&result->why,
                     "%s; %s = %s (%s) will cover it in runs that start once it exists", why,
                     line->key->name, line->written, origin);
        result->pattern = line->written;
    }
}

/* A protected path is still "writable", so that the verdicts stay the same four. */
static void mention_review(const struct layout *layout, const struct path *path,
                           struct path_access *result)
{
    const bool is_folder = path->exists && S_ISDIR(path->status.st_mode);
    const struct protect_rule *rule = protect_rules_find(&layout->protect, path->text, is_folder);
    if (!rule)
        return;
    struct error cause = {"git runs it on the host"};
    if (rule->line) {
        AUTO_FREE char *origin = settings_origin(rule->line);
        error_format(&cause, "protect = %s (%s)", rule->line->written, origin);
        result->pattern = rule->line->pattern ? rule->line->written : NULL;
    }
    error_format(&result->why, "a change is reviewed when the run ends: %s", cause.text);
    error_format(&result->remedy, "--write %s", path->text);
    result->is_protected = true;
}

static void check_pid_files(const struct grants *grants, const char *path,
                            struct path_access *result)
{
    AUTO_SERVER_PROCESSES struct server_processes found = {0};
    pid_files_find(grants, 0, &found);
    SERVER_PROCESSES_EACH(process, &found) {
        if (!pid_files_is_held_outside(process) || strcmp(process->pid_file, path) != 0)
            continue;
        *result = (struct path_access){.kind = ACCESS_HIDDEN};
        error_format(&result->why, "%s is running outside the sandbox (pid %d)", process->server,
                     process->pid);
        return;
    }
}

static bool is_in_image(const struct mount_plan *plan, const char *path)
{
    return mount_plan_base_of(plan, path)->kind == MOUNT_EMPTY &&
           !mount_plan_is_under(plan, MOUNT_MASK, path);
}

static struct path_access image_access(const char *path)
{
    struct path_access result = {
        .kind = ACCESS_REPLACED,
        .why = {"where nothing is mounted, a container has its image's files"}};
    error_format(&result.remedy, "--read %s", path);
    return result;
}

struct path_access access_of(const struct grants *grants, const struct layout *layout,
                             const struct path *path)
{
    const struct settings *settings = &grants->config->settings;
    if (settings->enforcement == ENFORCEMENT_OFF)
        return (struct path_access){
            .kind = ACCESS_WRITABLE,
            .why = {"enforcement is off, so the command has all your rights"}};
    if (settings_use_container(settings) && is_in_image(&layout->plan, path->text))
        return image_access(path->text);
    struct path_access result = planned_access(grants, layout, path->text);
    explain_device(grants, path, &result);
    if (result.kind <= ACCESS_READ_ONLY && text_ends_with(path->text, ".pid"))
        check_pid_files(grants, path->text, &result);
    if (result.kind == ACCESS_WRITABLE)
        mention_review(layout, path, &result);
    if (!path->exists && result.kind <= ACCESS_READ_ONLY)
        mention_pattern(grants, KEY_HIDE, path, &result);
    if (!path->exists && result.kind == ACCESS_WRITABLE)
        mention_pattern(grants, KEY_READONLY, path, &result);
    return result;
}
