#include "launcher/trace/file_report.h"

#include "common/text.h"
#include "launcher/fs/access.h"
#include "launcher/trace/mask.h"
#include "launcher/util/words.h"

#include <fcntl.h>

enum { MAX_GROUPS = 12, MAX_PATHS_IN_GROUP = 3 };

struct group {
    char *advice;
    const struct file_refusal *first[MAX_PATHS_IN_GROUP];
    size_t count;
};

struct report {
    struct group groups[MAX_GROUPS];
    size_t count;
    size_t others;
};

static bool can_access(const char *path, int mode)
{
    return faccessat(AT_FDCWD, path, mode, AT_EACCESS) == 0;
}

static char *existing_ancestor(const char *path)
{
    char *folder = memory_string(path);
    while (path_go_up(folder) && !can_access(folder, F_OK))
        continue;
    return folder;
}

static bool needs_only_file(const struct file_refusal *refusal)
{
    if (refusal->use == FILE_WRITE)
        return can_access(refusal->path, F_OK);
    return refusal->use == FILE_READ || refusal->use == FILE_MODIFY;
}

static bool works_outside(const struct file_refusal *refusal)
{
    if (needs_only_file(refusal))
        return can_access(refusal->path, refusal->use == FILE_READ ? R_OK : W_OK);
    if (refusal->use == FILE_REMOVE && !can_access(refusal->path, F_OK))
        return false;
    AUTO_FREE char *folder = existing_ancestor(refusal->path);
    return can_access(folder, W_OK);
}

static char *format_option(const char *option, const char *path, const char *note)
{
    AUTO_FREE char *quoted = words_quote(path);
    return memory_format("%s %s%s", option, quoted, note);
}

/* A name is made or removed in its folder, but the home folder as a whole cannot be granted. */
static char *advise_write(const struct grants *grants, const struct file_refusal *refusal)
{
    if (needs_only_file(refusal))
        return format_option("--write", refusal->path, "");
    AUTO_FREE char *folder = existing_ancestor(refusal->path);
    const struct xdg_dirs *xdg = &grants->config->xdg;
    const bool is_too_wide = path_within(grants->home.text, folder) ||
                             path_within(xdg->config, folder) || path_within(xdg->state, folder);
    if (!is_too_wide)
        return format_option("--write", folder, "");
    if (can_access(refusal->path, F_OK))
        return memory_format("no option lets it replace or remove a name in %s", folder);
    const size_t length = strlen(folder) + 1 + strcspn(refusal->path + strlen(folder) + 1, "/");
    AUTO_FREE char *entry = memory_checked(strndup(refusal->path, length));
    return format_option("--write", entry, "  (create it first)");
}

static char *advise(const struct grants *grants, const struct layout *layout,
                    const struct file_refusal *refusal)
{
    const struct path path = {.text = refusal->path, .exists = true};
    struct path_access access = access_of(grants, layout, &path);
    const struct xdg_dirs *xdg = &grants->config->xdg;
    if (path_within(path.text, xdg->config) || path_within(path.text, xdg->state))
        return memory_string("no option allows this: these are sbx-net's own files");
    if (!*access.remedy.text)
        return memory_format("no option allows this: %s", access.why.text);
    char *target = access.remedy.text;
    const char *option = strsep(&target, " ");
    if (!target)
        return memory_string(option);
    const bool names_path = strcmp(option, "--read") == 0 || strcmp(option, "--write") == 0;
    if (refusal->use == FILE_READ || !names_path)
        return format_option(option, target, "");
    /* A mask or a read-only mount is lifted only by naming exactly its path. */
    if (mount_plan_is_under(&layout->plan, MOUNT_MASK, path.text) ||
        mount_plan_is_under(&layout->plan, MOUNT_READONLY, path.text))
        return format_option("--write", target, "");
    return advise_write(grants, refusal);
}

static void add_to_group(struct report *report, const char *advice,
                         const struct file_refusal *refusal)
{
    size_t index = 0;
    while (index < report->count && strcmp(report->groups[index].advice, advice) != 0)
        index++;
    if (index == MAX_GROUPS) {
        report->others++;
        return;
    }
    struct group *group = &report->groups[index];
    if (index == report->count) {
        group->advice = memory_string(advice);
        report->count++;
    }
    if (group->count < MAX_PATHS_IN_GROUP)
        group->first[group->count] = refusal;
    group->count++;
}

static void add_line(struct buffer *out, const struct files *files, const char *start,
                     const char *text)
{
    AUTO_FREE char *masked = mask_values(files->secrets, text);
    struct error shown;
    text_for_terminal(masked, shown.text, sizeof shown.text);
    buffer_format(out, "%s%s\n", start, shown.text);
}

static void add_group(struct buffer *out, const struct files *files, const struct group *group)
{
    add_line(out, files, "  ", group->advice);
    for (size_t i = 0; i < group->count && i < MAX_PATHS_IN_GROUP; i++)
        add_line(out, files, group->first[i]->use == FILE_READ ? "      read  " : "      write ",
                 group->first[i]->path);
    if (group->count > MAX_PATHS_IN_GROUP)
        buffer_format(out, "      and %zu more\n", group->count - MAX_PATHS_IN_GROUP);
}

/* Writes come first, since a refused read is more often a harmless probe. */
static void add_refusals(struct report *report, const struct files *files,
                         const struct grants *grants, const struct layout *layout, bool reads)
{
    for (size_t i = 0; i < files->count; i++) {
        const struct file_refusal *refusal = &files->refusals[i];
        if ((refusal->use == FILE_READ) != reads || !works_outside(refusal))
            continue;
        AUTO_FREE char *advice = advise(grants, layout, refusal);
        add_to_group(report, advice, refusal);
    }
}

void file_report_write(const struct files *files, const struct grants *grants,
                       const struct layout *layout, struct buffer *out)
{
    struct report report = {0};
    add_refusals(&report, files, grants, layout, false);
    add_refusals(&report, files, grants, layout, true);
    if (report.count > 0)
        buffer_format(out,
                      "sbx-net: files refused during this run, under what would allow them:\n");
    for (size_t i = 0; i < report.count; i++) {
        add_group(out, files, &report.groups[i]);
        free(report.groups[i].advice);
    }
    if (report.others > 0)
        buffer_format(out, "  and %zu more; see: sbx-net log --denied\n", report.others);
}
