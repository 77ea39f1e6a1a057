#include "launcher/backend/container/docker_daemon.h"

#include "common/text.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <sys/utsname.h>

/* Version 20.10 brought cgroup v2, --cgroupns and --pull. */
enum { OLDEST_MAJOR_VERSION = 20 };

#define LOCAL_SCHEME "unix://"
#define NOT_LOCAL "It works only with a daemon on this machine's own kernel."

const struct engine DOCKER_ENGINE = {"docker"};

/* The client prefers DOCKER_HOST to any context. Asking it would make it contact that host. */
static char *find_endpoint(const struct subprocess *client)
{
    const char *variable = getenv("DOCKER_HOST");
    if (variable && *variable)
        return memory_string(variable);
    return engine_run(client, (const char *[]){"context", "inspect",
                                               "--format={{.Endpoints.docker.Host}}", NULL});
}

/* The client's own message would not tell a stopped daemon from a missing one. */
static bool check_socket(const char *path, struct error *error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    text_copy(address.sun_path, sizeof address.sun_path, path);
    AUTO_CLOSE const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (connect(fd, (const struct sockaddr *)&address, sizeof address) == 0)
        return true;
    if (errno == EACCES)
        return error_set(error,
                         "you may not use the Docker daemon at %s.\nUse rootless Docker, or join "
                         "the group docker, whose members can become root.",
                         path);
    return error_set(error,
                     "no Docker daemon answers at %s: %m.\nStart it, for instance with: sudo "
                     "systemctl start docker",
                     path);
}

/* Another machine's socket can be forwarded to this one, as Docker Desktop and Colima do. */
static bool check_machine(const char *system, const char *kernel, struct error *error)
{
    struct utsname own;
    uname(&own);
    if (text_starts_with(system, "Docker Desktop"))
        return error_set(error,
                         "Docker Desktop runs its containers in a virtual machine.\n" NOT_LOCAL);
    if (strcmp(kernel, own.release) != 0)
        return error_set(error,
                         "the Docker daemon is on another machine (%s, Linux %s).\n" NOT_LOCAL,
                         system, kernel);
    return true;
}

static bool check_info(struct docker_daemon *daemon, char *info, struct error *error)
{
    const char *version = strsep(&info, "|");
    const char *kernel = strsep(&info, "|");
    const char *security = strsep(&info, "|");
    const char *system = info;
    if (!system || !*version)
        return error_set(error, "what answers at %s is not a Docker daemon", daemon->socket);
    if (!check_machine(system, kernel, error))
        return false;
    /* A build from the development branch has no number. */
    const long major = strtol(version, NULL, 10);
    if (major > 0 && major < OLDEST_MAJOR_VERSION)
        return error_set(error,
                         "the Docker daemon has version %s, and 20.10 is the oldest that works.\n"
                         "If that is Podman, use --backend podman.",
                         version);
    if (strstr(security, "name=selinux"))
        return error_set(error, "the Docker daemon confines containers with SELinux, which keeps "
                                "them from reaching the proxy.\nUse --backend podman.");
    daemon->version = memory_string(version);
    if (strstr(security, "name=rootless"))
        daemon->users = DOCKER_ROOTLESS;
    else if (strstr(security, "name=userns"))
        daemon->users = DOCKER_REMAPPED;
    return true;
}

static bool find(struct docker_daemon *out, struct error *error)
{
    AUTO_FREE char *endpoint = find_endpoint(&out->client);
    if (!endpoint || !*endpoint)
        return error_set(error, "docker does not say which daemon it uses.\nIf your docker is "
                                "Podman, use --backend podman.");
    if (!text_starts_with(endpoint, LOCAL_SCHEME)) {
        text_drop_userinfo(endpoint);
        return error_set(error,
                         "DOCKER_HOST or the Docker context names the remote daemon %s.\n" NOT_LOCAL
                         " Name that one's " LOCAL_SCHEME " socket.",
                         endpoint);
    }
    out->socket = memory_string(endpoint + strlen(LOCAL_SCHEME));
    if (!check_socket(out->socket, error))
        return false;
    memory_strings_format(&out->client.words, "--host=%s", endpoint);
    static const char FORMAT[] =
        "--format={{.ServerVersion}}|{{.KernelVersion}}|{{.SecurityOptions}}|{{.OperatingSystem}}";
    AUTO_FREE char *info = engine_run(&out->client, (const char *[]){"info", FORMAT, NULL});
    return check_info(out, info, error);
}

bool docker_daemon_find(const struct grants *grants, struct docker_daemon *out, struct error *error)
{
    if (!engine_find(&DOCKER_ENGINE, grants, &out->client, error))
        return false;
    if (find(out, error))
        return true;
    error_prefix(error, "--backend docker: ");
    return false;
}

void docker_daemon_free(struct docker_daemon *daemon)
{
    subprocess_free(&daemon->client);
    free(daemon->socket);
    free(daemon->version);
}
