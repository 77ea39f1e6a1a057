#include "launcher/backend/container/docker_arguments.h"

#include "common/random.h"
#include "launcher/backend/container/accounts.h"
#include "launcher/backend/container/arguments.h"
#include "launcher/backend/container/docker_router.h"
#include "launcher/backend/container/program_copy.h"

#include <inttypes.h>

#define ROUTER_FOLDER "/router"
#define HOST_NAME "sbx-net"

static void add_all(struct strings *words, const char *const *list)
{
    while (*list)
        memory_strings_add(words, *list++);
}

/* Unlike --volume, --mount does not create a missing source as root. Its fields are CSV. */
static void add_bind(struct strings *words, const char *source, const char *target,
                     bool is_readonly)
{
    AUTO_FREE char *quoted_source = memory_replaced(source, "\"", "\"\"");
    AUTO_FREE char *quoted_target = memory_replaced(target, "\"", "\"\"");
    memory_strings_format(words, "--mount=type=bind,\"source=%s\",\"target=%s\"%s", quoted_source,
                          quoted_target, is_readonly ? ",readonly" : "");
}

/*
 * The client gets a folder with no config.json, whose `proxies` it would put in the container's
 * variables, with any passwords in them. The options also override what daemon.json or the image
 * may ask for. With --rm, the daemon removes a container even if sbx-net is killed.
 */
static void add_common(const struct docker_plan *plan, const char *name, struct strings *words)
{
    memory_strings_format(words, "--config=%s", plan->files.folder);
    add_all(words, (const char *[]){
                       "run",
                       "--rm",
                       "--pull=never",
                       "--cap-drop=all",
                       "--security-opt=no-new-privileges",
                       "--ipc=private",
                       "--cgroupns=private",
                       "--init=false",
                       "--no-healthcheck",
                       "--log-driver=none",
                       "--sig-proxy=false",
                       "--stop-signal=KILL",
                       "--workdir=/",
                       NULL,
                   });
    memory_strings_format(words, "--name=%s", name);
    if (plan->daemon.users == DOCKER_REMAPPED)
        memory_strings_add(words, "--userns=host");
}

/* The command's container takes its name, /etc/hosts and /etc/resolv.conf from this one. */
void docker_arguments_for_router(const struct docker_plan *plan, struct strings *words)
{
    add_common(plan, plan->router_name, words);
    add_all(words, (const char *[]){
                       "--network=none",
                       "--user=0:0",
                       "--cap-add=NET_ADMIN",
                       "--read-only",
                       "--hostname=" HOST_NAME,
                       "--add-host=" HOST_NAME ":127.0.0.1",
                       "--dns=192.0.0.8", /* the router's own; Docker warns about 127.0.0.1 */
                       "--dns-search=.",
                       "--sysctl=net.ipv4.ip_unprivileged_port_start=0",
                       "--entrypoint=" ROUTER_FOLDER "/" PROGRAM_COPY_LOADER,
                       NULL,
                   });
    /* Before version 26, Docker turns IPv6 off, even on the loopback interface. */
    if (access("/proc/sys/net/ipv6", F_OK) == 0)
        memory_strings_add(words, "--sysctl=net.ipv6.conf.all.disable_ipv6=0");
    add_bind(words, plan->files.router, ROUTER_FOLDER, true);
    add_all(words, (const char *[]){plan->empty_image.id, "--library-path", ROUTER_FOLDER, NULL});
    memory_strings_add(words, ROUTER_FOLDER "/" DOCKER_ROUTER_NAME);
}

/* Docker takes a volume's path from the root, and resolves its dots before any symlink. */
static char *clean_path(const char *text)
{
    char *path = memory_string("/");
    AUTO_FREE char *copy = memory_string(text);
    for (char *rest = copy; rest;) {
        const char *name = strsep(&rest, "/");
        if (strcmp(name, "..") == 0) {
            path_go_up(path);
        } else if (*name && strcmp(name, ".") != 0) {
            AUTO_FREE char *parent = path;
            path = path_join(parent, name);
        }
    }
    return path;
}

/* Docker cannot leave a volume out. It would create the path as root, and hide what is there. */
bool docker_arguments_check(const struct docker_plan *plan, struct error *error)
{
    for (size_t i = 0; i < plan->image.volumes.count; i++) {
        AUTO_FREE char *volume = clean_path(plan->image.volumes.items[i]);
        const struct container_mount *holder = container_mounts_find_holder(plan->mounts, volume);
        if (holder && holder->source && strcmp(holder->target, volume) != 0)
            return error_set(error,
                             "the image has the VOLUME %s, which Docker would mount inside %s.\n"
                             "Use an image without that volume.",
                             volume, holder->target);
    }
    return true;
}

static void add_mounts(const struct docker_plan *plan, struct strings *words)
{
    CONTAINER_MOUNTS_EACH(mount, plan->mounts)
    {
        if (mount->kind == SOURCE_TMPFS)
            arguments_add_tmpfs(plan->spec, mount->target, words);
        else
            add_bind(words, mount->source, mount->target, mount->is_readonly);
    }
    for (size_t i = 0; i < COUNT_OF(ACCOUNTS_FILES); i++) {
        AUTO_FREE char *source = path_join(plan->files.init, basename(ACCOUNTS_FILES[i]));
        if (!container_mounts_find_holder(plan->mounts, ACCOUNTS_FILES[i]))
            add_bind(words, source, ACCOUNTS_FILES[i], true);
    }
}

/*
 * If the image knew the path of init, its symlinks could lead another mount there, and so run a
 * program of its own before the container is checked.
 */
static void add_init(const struct docker_plan *plan, struct strings *words)
{
    uint64_t random;
    random_fill(&random, sizeof random);
    AUTO_FREE char *folder = memory_format("/.sbx-net-%016" PRIx64, random);
    add_bind(words, plan->files.init, folder, true);
    memory_strings_format(words, "--entrypoint=%s/" DOCKER_FILES_INIT, folder);
}

void docker_arguments_for_command(const struct docker_plan *plan, struct strings *words)
{
    add_common(plan, plan->command_name, words);
    memory_strings_format(words, "--network=container:%s", plan->router_name);
    if (plan->daemon.users == DOCKER_ROOTLESS)
        memory_strings_add(words, "--user=0:0");
    else
        memory_strings_format(words, "--user=%u:%u", geteuid(), getegid());
    /* Where NVIDIA's runtime is the default, an image could ask for the GPUs with this variable. */
    memory_strings_add(words, "--env=NVIDIA_VISIBLE_DEVICES=void");
    arguments_add_cgroup(plan->spec->limit_state, words);
    add_mounts(plan, words);
    add_init(plan, words);
    memory_strings_add(words, plan->image.id);
}
