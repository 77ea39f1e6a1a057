#include "launcher/backend/native/exec.h"

#include "launcher/backend/environment.h"
#include "launcher/backend/exec_failure.h"
#include "launcher/backend/native/landlock_rules.h"
#include "launcher/confine/privileges.h"
#include "launcher/confine/seccomp.h"
#include "launcher/util/fd.h"

void exec_command(const struct sandbox_spec *spec, const struct exec_confinement *confinement)
{
    privileges_drop();
    if (spec->features.landlock_abi > 0)
        landlock_rules_apply(&confinement->ruleset);
    if (spec->features.seccomp)
        seccomp_load_compiled(confinement->filter);
    fd_close_others(&spec->trace.channel, 1); /* The exec closes that one. */
    /* An earlier command may have made the folder a link into /proc, to a descriptor of init's. */
    if (chdir(spec->folder) < 0)
        error_fatal("cannot change to %s in the sandbox: %m", spec->folder);
    environ = spec->environment;
    trace_hook_attach(&spec->trace, spec->command);
    limits_set_rlimits(spec->limit_state);
    sigprocmask(SIG_SETMASK, &spec->signal_mask, NULL);

    execvp(spec->command[0], spec->command);
    exec_failure_report(spec->command[0], " in the sandbox");
}

void exec_further_command(const struct sandbox_spec *run,
                          const struct exec_confinement *confinement,
                          const struct exec_request *request)
{
    if (run->features.landlock_abi == 0)
        error_fatal("this run has no Landlock, so its command could take over a second one");
    landlock_rules_allow_private_sockets(&confinement->ruleset, run);

    struct strings environment = {0};
    for (char *const *variable = run->environment; *variable; variable++)
        memory_strings_add(&environment, *variable);
    if (*request->terminal_type)
        environment_set(&environment, "TERM", request->terminal_type);
    struct sandbox_spec spec = *run;
    if (*request->folder)
        spec.folder = request->folder;
    environment_set(&environment, "PWD", spec.folder);
    spec.environment = environment.items;
    spec.command = request->command.items;
    sigemptyset(&spec.signal_mask);
    exec_command(&spec, confinement);
}
