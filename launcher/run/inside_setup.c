#include "launcher/run/inside_setup.h"

#include "launcher/inside/xdg_open.h"

/* This is what execvp searches when there is no PATH. */
#define DEFAULT_PATH "/bin:/usr/bin"

/* A container back end brings a copy of the program, and extends the image's PATH itself. */
static bool can_mount_program(const struct run *run)
{
    return run->sandbox.layout.can_mount_copies;
}

/* Without a network namespace, every user of the machine can reach the proxy, so it offers nothing.
 */
static char *format_port(const struct run *run)
{
    return memory_format(
        "%u", run->sandbox.available.network ? run->config.loaded.settings.ports.http : 0);
}

bool inside_setup_plan(struct run *run, struct error *error)
{
    struct mount_plan *plan = &run->sandbox.layout.plan;
    if (!can_mount_program(run))
        return true;
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        return error_set(error, "cannot find sbx-net's own file: %m");
    mount_plan_replace(plan, MOUNT_READ, INSIDE_PROGRAM, self);
    mount_plan_replace(plan, MOUNT_LINK, XDG_OPEN_PROGRAM, INSIDE_PROGRAM);
    AUTO_FREE char *port = format_port(run);
    mount_plan_replace(plan, MOUNT_LINK, INSIDE_PORT_LINK, port);
    return true;
}

void inside_setup_environment(const struct run *run, struct strings *environment)
{
    const bool is_container = settings_use_container(&run->config.loaded.settings);
    if ((can_mount_program(run) || is_container) && !environment_find(environment, "BROWSER"))
        environment_set(environment, "BROWSER", XDG_OPEN_PROGRAM);
    if (!can_mount_program(run)) {
        AUTO_FREE char *port = format_port(run);
        environment_set(environment, INSIDE_PORT_VARIABLE, port);
        return;
    }
    const char *variable = environment_find(environment, "PATH");
    AUTO_FREE char *path =
        memory_format(INSIDE_BIN ":%s", variable ? variable + strlen("PATH=") : DEFAULT_PATH);
    environment_set(environment, "PATH", path);
}
