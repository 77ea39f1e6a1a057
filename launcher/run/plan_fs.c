#include "launcher/run/plan_fs.h"

#include "launcher/confine/landlock.h"
#include "launcher/fs/hide.h"
#include "launcher/tools/tools.h"

bool run_covers_all_sockets(const struct run *run)
{
    return run->config.settings.backend == BACKEND_NATIVE &&
           run->features.landlock_abi >= LANDLOCK_ABI_SOCKET_FILES;
}

static void add_fixed(struct fixed_files *files, const char *path, const char *role)
{
    MEMORY_APPEND(files->items, files->count, (struct fixed_file){memory_string(path), role});
}

static void add_all_fixed(struct fixed_files *files, const struct strings *paths, const char *role)
{
    for (size_t i = 0; i < paths->count; i++)
        add_fixed(files, paths->items[i], role);
}

bool run_plan_fs(struct run *run, struct error *error)
{
    struct fixed_files *fixed = &run->layout.fixed;
    add_fixed(fixed, "/proc/self/exe", "sbx-net itself");
    if (run->config.settings.log) /* the usual one is in a hidden folder */
        add_fixed(fixed, run->log.text, "the audit log");
    add_all_fixed(fixed, &run->approval_command.program.files, "part of the approval command");
    add_all_fixed(fixed, &run->tls_setup.bundles, "a list of trusted certificate authorities");
    add_all_fixed(fixed, &run->tls_setup.programs, "part of a secret command");
    if (!layout_plan(&run->grants, &run->layout, error))
        return false;

    const struct tool_context tools = {&run->grants, &run->layout.plan, &run->layout.variables};
    tools_git(&tools, run->layout.sets_push_default);
    tools_package_managers(&tools);
    if (!tools_ssh(&tools, error))
        return false;
    if (!tools_gpg(&tools, error))
        return false;
    if (run_covers_all_sockets(run))
        return true;
    return hide_plan_sockets(&run->layout.plan, error);
}

void run_plan_ca(struct run *run, struct reader authority)
{
    tools_ca_certs(&(struct tool_context){&run->grants, &run->layout.plan, &run->layout.variables},
                   buffer_bytes(&run->tls_setup.roots), authority);
}

bool run_preview_fs(struct run *run, struct error *error)
{
    const struct settings *settings = &run->config.settings;
    /* Without Landlock the ABI stays 0, as in a run with --enforcement warn. */
    landlock_find_abi(settings->max_landlock_abi, &run->features.landlock_abi, NULL);
    if (settings->log &&
        !grants_resolve_path(&run->grants, "--log", settings->log, &run->log, error))
        return false;
    if (settings->approval_command &&
        !subprocess_prepare("--approval-command", settings->approval_command, &run->grants,
                            &run->approval_command.program, error))
        return false;
    if (!ruleset_load(&run->config, &run->rules, error))
        return false;
    if (!tls_setup_preview(&run->grants, run->rules.policy, &run->tls_setup, error))
        return false;
    if (!run_plan_fs(run, error))
        return false;
    if (!ca_scope_is_empty(&run->tls_setup.scope))
        run_plan_ca(run, reader_of(""));
    return true;
}
