/*
 * Sets up git for a repository whose config is read-only, and not a private copy. git cannot record
 * a new branch's upstream there, and `git switch` then fails. So for that repository, git is told
 * not to set up tracking, and to push to the branch of the same name.
 */
#include "launcher/tools/tools.h"

static const char SETTINGS[] = TOOLS_FOLDER "/gitconfig";

static void add_include(struct buffer *out, const char *repository, const char *ending)
{
    buffer_format(out, "%s'includeIf.gitdir:", out->length ? " " : "");
    for (const char *c = repository; *c; c++) {
        if (*c == '\'')
            buffer_format(out, "'\\''");
        else
            buffer_format(out, "%s%c", strchr("*?[\\", *c) ? "\\" : "", *c == '\n' ? '?' : *c);
    }
    buffer_format(out, "%s.path'='%s'", ending, SETTINGS);
}

void tools_git(const struct tool_context *tools, bool sets_push_default)
{
    const char *repository = tools->grants->config->project.checkout.repository;
    if (!repository)
        return;
    AUTO_FREE char *config = path_join(repository, "config");
    if (!mount_plan_is_under(tools->plan, MOUNT_READONLY, config))
        return;
    AUTO_FREE char *text =
        memory_format("[branch]\nautoSetupMerge = false\n[push]\n%s\n",
                      sets_push_default ? "autoSetupRemote = true" : "default = current");
    tools_put_file(tools, SETTINGS, reader_of(text));

    /* `git -c` passes settings on in this variable, which leaves GIT_CONFIG_COUNT to the user. */
    AUTO_BUFFER struct buffer value = {0};
    add_include(&value, repository, "");
    add_include(&value, repository, "/");
    buffer_add(&value, "", 1);
    tools_set_variable(tools, "GIT_CONFIG_PARAMETERS", value.memory);
}
