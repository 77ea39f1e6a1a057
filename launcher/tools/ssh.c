/*
 * Sets up ssh. ssh refuses a config file that belongs to another user, and in the sandbox root's
 * files belong to `nobody`. So such files are replaced by copies. With --ssh-agent, the public
 * parts of ~/.ssh are copied too.
 */
#include "launcher/tools/tools.h"

#include "allowlist/file.h"
#include "common/text.h"

#include <glob.h>

enum { MAX_INCLUDE_DEPTH = 16 };

/*
 * ssh uses the first value of each option, so these lines go first. The options would otherwise
 * name files that cannot be written or reached in the sandbox.
 */
static const char OVERRIDES[] =
    "IdentityAgent SSH_AUTH_SOCK\nControlMaster no\nControlPath none\nUpdateHostKeys no\n";

static void copy_matching(const struct tool_context *tools, const char *folder, const char *pattern,
                          unsigned depth);

static void follow_includes(const struct tool_context *tools, const char *folder,
                            struct reader text, unsigned depth)
{
    while (text.length > 0 && depth < MAX_INCLUDE_DEPTH) {
        struct reader line = reader_trimmed(file_next_line(&text));
        if (!reader_skip(&line, "Include"))
            continue;
        AUTO_FREE char *patterns = memory_checked(strndup(line.data, line.length));
        for (char *rest = patterns; rest;) {
            const char *pattern = strsep(&rest, " \t=\"");
            if (!*pattern)
                continue;
            if (text_starts_with(pattern, "~/.ssh/"))
                pattern += strlen("~/.ssh/");
            copy_matching(tools, folder, pattern, depth + 1);
        }
    }
}

static void copy_file(const struct tool_context *tools, const char *folder, const char *path,
                      unsigned depth)
{
    AUTO_PATH struct path source = {0};
    AUTO_BUFFER struct buffer file = {0};
    if (!path_resolve("/", path, &source, NULL))
        return;
    if (!tools_read(tools, path, &file))
        return;
    const struct reader text = buffer_bytes(&file);
    const bool writable = grants_writable_root(tools->grants, source.text);
    const bool is_in_ssh_folder = path_within(path, folder) && text_ends_with(folder, "/.ssh") &&
                                  !strstr(path, "/../") && tools_is_empty_by_default(tools, path);
    const bool has_key = memmem(text.data, text.length, "PRIVATE KEY", strlen("PRIVATE KEY"));
    /* A config may include a symlinked dotfile by its real path, which is hidden as well. */
    const bool is_hidden_elsewhere =
        !path_within(path, folder) && text_ends_with(folder, "/.ssh") &&
        mount_plan_base_of(tools->plan, source.text)->kind == MOUNT_ABSENT &&
        tools_is_empty_by_default(tools, source.text);
    const bool has_other_owner =
        !is_in_ssh_folder && !writable && source.status.st_uid != geteuid() &&
        mount_plan_is_visible(tools->plan, source.text) && strcmp(path, "/etc/ssh/ssh_config") != 0;
    if (is_in_ssh_folder && !has_key) {
        const bool is_main = strcmp(path + strlen(folder), "/config") == 0;
        AUTO_FREE char *copy =
            memory_format("%s%.*s", is_main ? OVERRIDES : "", (int)text.length, text.data);
        tools_put_file(tools, path, reader_of(copy));
    } else if (has_other_owner || (is_hidden_elsewhere && !has_key)) {
        tools_put_file(tools, source.text, text);
    }
    /* By editing a writable config, the command could choose which other files get copied. */
    if (!writable)
        follow_includes(tools, folder, text, depth);
}

static void copy_matching(const struct tool_context *tools, const char *folder, const char *pattern,
                          unsigned depth)
{
    AUTO_FREE char *full_pattern =
        *pattern == '/' || *pattern == '~' ? memory_string(pattern) : path_join(folder, pattern);
    glob_t found = {0};
    glob(full_pattern, GLOB_TILDE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        copy_file(tools, folder, found.gl_pathv[i], depth);
    globfree(&found);
}

static void copy_user_files(const struct tool_context *tools, const char *home)
{
    static const char *const PUBLIC[] = {"known_hosts*", "*allowed_signers*", "*.pub", "*/*.pub"};
    AUTO_PATH struct path resolved = {0};
    if (!home)
        return;
    if (!path_resolve("/", home, &resolved, NULL))
        return;
    AUTO_FREE char *folder = path_join(resolved.text, ".ssh");
    copy_matching(tools, folder, "config", 0);
    for (size_t i = 0; i < COUNT_OF(PUBLIC); i++)
        copy_matching(tools, folder, PUBLIC[i], MAX_INCLUDE_DEPTH);
}

bool tools_ssh(const struct tool_context *tools, struct error *error)
{
    static const char AGENT[] = TOOLS_FOLDER "/ssh-agent";
    const struct config *config = tools->grants->config;
    copy_file(tools, "/etc/ssh", "/etc/ssh/ssh_config", 0);
    if (!config->settings.ssh_agent)
        return true;
    copy_user_files(tools, config->xdg.home);
    copy_user_files(tools, config->xdg.account_home);

    const char *agent = getenv("SSH_AUTH_SOCK");
    if (!agent || !*agent) {
        /* A setting from a file also applies to login sessions that have no agent. */
        if (settings_last(&config->settings, KEY_SSH_AGENT)->layer != LAYER_OPTION)
            return true;
        return error_set(error, "--ssh-agent: SSH_AUTH_SOCK is not set; start an agent first");
    }
    tools_set_variable(tools, "SSH_AUTH_SOCK", AGENT);
    return tools_put_socket(tools, "--ssh-agent", AGENT, agent, error);
}
