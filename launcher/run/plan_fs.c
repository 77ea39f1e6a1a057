#include "launcher/run/plan_fs.h"

#include "launcher/fs/copy_sync.h"
#include "launcher/fs/hide.h"
#include "launcher/fs/tool_folders.h"
#include "launcher/review/git_tracked.h"
#include "launcher/run/git_identity.h"
#include "launcher/run/strict_remotes.h"
#include "launcher/tools/git_login.h"
#include "launcher/tools/git_worktrees.h"
#include "launcher/tools/tools.h"

static void add_fixed(struct fixed_files *files, const char *path, const char *role)
{
    MEMORY_APPEND(files->items, files->count, (struct fixed_file){memory_string(path), role});
}

static void add_all_fixed(struct fixed_files *files, const struct strings *paths, const char *role)
{
    for (size_t i = 0; i < paths->count; i++)
        add_fixed(files, paths->items[i], role);
}

static struct tool_context tool_context_of(struct layout *layout, const struct run_config *config)
{
    return (struct tool_context){.grants = &config->grants,
                                 .plan = &layout->plan,
                                 .variables = &layout->variables,
                                 .has_init = layout->can_mount_copies};
}

bool run_plan_fs(struct run_sandbox *sandbox, const struct run_config *config,
                 const struct run_network *network, const char *log, struct error *error)
{
    struct layout *layout = &sandbox->layout;
    add_fixed(&layout->fixed, "/proc/self/exe", "sbx-net itself");
    if (config->loaded.settings.log) /* The usual log is in a hidden folder. */
        add_fixed(&layout->fixed, log, "the audit log");
    add_all_fixed(&layout->fixed, &network->approval_command.program.files,
                  "part of the approval command");
    add_all_fixed(&layout->fixed, &network->tls_setup.bundles,
                  "a list of trusted certificate authorities");
    add_all_fixed(&layout->fixed, &network->tls_setup.programs, "part of a secret command");
    layout->can_mount_copies = sandbox->available.mounts && !sandbox->enforced.needs_staging;
    if (!layout_plan(&config->grants, layout, error))
        return false;
    if (!sandbox->available.mounts)
        copy_sync_plan_host_paths(&config->grants, &layout->plan);

    /* The tools' files take the place of hidden ones, so they come after the layout. */
    const struct tool_context tools = tool_context_of(layout, config);
    tools_git(&tools, layout->sets_push_default);
    if (!git_worktrees_set_up(&tools, error))
        return false;
    git_identity_set_up(&tools);
    strict_remotes_use_https(&tools, network->rules.policy);
    git_login_offer(&tools, &network->tls_setup.git_logins);
    if (!git_tracked_set_up(&tools, error))
        return false;
    tools_package_managers(&tools);
    if (!settings_use_container(&config->loaded.settings)) {
        if (!tools_ssh(&tools, error))
            return false;
        if (!tools_gpg(&tools, error))
            return false;
    }
    if (config->loaded.starts_run && sandbox->available.mounts)
        tool_folders_prune(&config->grants, &layout->plan);
    if (config->loaded.starts_run && layout->can_mount_copies) {
        tools_yarn(&tools);
        tools_firefox_profiles(&tools);
        tools_search_path(&tools);
    }
    if (sandbox->enforced.covers_all_sockets)
        return true;
    return hide_plan_sockets(&layout->plan, error);
}

void run_plan_ca(struct run_sandbox *sandbox, const struct run_config *config,
                 const struct run_network *network, struct reader certificate)
{
    const struct tool_context tools = tool_context_of(&sandbox->layout, config);
    tools_ca_certs(&tools, buffer_bytes(&network->tls_setup.roots), network->tls_setup.roots_file,
                   certificate);
    if (config->loaded.starts_run && sandbox->layout.can_mount_copies)
        tools_browser_policies(&tools, certificate);
}

static bool preview_network(const struct run_config *config, struct run_network *network,
                            struct error *error)
{
    const char *approval_command = config->loaded.settings.approval_command;
    if (approval_command) {
        if (!subprocess_prepare("--approval-command", approval_command, &config->grants,
                                &network->approval_command.program, error))
            return false;
    }
    if (!ruleset_load(&config->loaded, &network->rules, error))
        return false;
    return tls_setup_preview(&config->grants, network->rules.policy, &network->tls_setup, error);
}

bool run_preview_fs(struct run_sandbox *sandbox, const struct run_config *config,
                    struct run_network *network, struct error *error)
{
    const char *named_log = config->loaded.settings.log;
    AUTO_PATH struct path log = {0};
    if (named_log) {
        if (!grants_resolve_path(&config->grants, "--log", named_log, &log, error))
            return false;
    }
    if (!preview_network(config, network, error))
        return false;
    if (!run_plan_fs(sandbox, config, network, log.text, error))
        return false;
    if (network->tls_setup.inspects)
        run_plan_ca(sandbox, config, network, reader_of(""));
    return true;
}
