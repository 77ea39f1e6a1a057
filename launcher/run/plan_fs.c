#include "launcher/run/plan_fs.h"

#include "launcher/confine/landlock.h"
#include "launcher/fs/hide.h"
#include "launcher/tools/tools.h"

bool files_covers_all_sockets(const struct run *run)
{
    return run->layers.settings.backend == BACKEND_NATIVE &&
           run->shields.landlock_abi >= LANDLOCK_ABI_SOCKET_FILES;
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

bool files_plan(struct run *run, struct error *error)
{
    struct fixed_files *fixed = &run->view.fixed;
    add_fixed(fixed, "/proc/self/exe", "sbx-net itself");
    if (run->layers.settings.log) /* the usual one is in a hidden folder */
        add_fixed(fixed, run->log.text, "the audit log");
    add_all_fixed(fixed, &run->delegate.program.files, "part of the approval command");
    add_all_fixed(fixed, &run->inspecting.bundles, "a list of trusted certificate authorities");
    add_all_fixed(fixed, &run->inspecting.programs, "part of a secret command");
    if (!view_plan(&run->grants, &run->view, error))
        return false;

    const struct outfit outfit = {&run->grants, &run->view.plan, &run->view.variables};
    outfit_git(&outfit, run->view.sets_push_default);
    outfit_package_managers(&outfit);
    if (!outfit_ssh(&outfit, error))
        return false;
    if (!outfit_gpg(&outfit, error))
        return false;
    if (files_covers_all_sockets(run))
        return true;
    return hiding_plan_sockets(&run->view.plan, error);
}

void files_plan_authority(struct run *run, struct reader authority)
{
    outfit_certificates(&(struct outfit){&run->grants, &run->view.plan, &run->view.variables},
                        buffer_bytes(&run->inspecting.roots), authority);
}

bool files_preview(struct run *run, struct error *error)
{
    const struct settings *settings = &run->layers.settings;
    /* Without Landlock the ABI stays 0, as in a run with --enforcement warn. */
    landlock_find_abi(settings->max_landlock_abi, &run->shields.landlock_abi, NULL);
    if (settings->log &&
        !grants_resolve_path(&run->grants, "--log", settings->log, &run->log, error))
        return false;
    if (settings->approval_command &&
        !program_prepare("--approval-command", settings->approval_command, &run->grants,
                         &run->delegate.program, error))
        return false;
    if (!rules_load(&run->layers, &run->rules, error))
        return false;
    if (!inspecting_preview(&run->grants, run->rules.policy, &run->inspecting, error))
        return false;
    if (!files_plan(run, error))
        return false;
    if (!scope_is_empty(&run->inspecting.scope))
        files_plan_authority(run, reader_of(""));
    return true;
}
