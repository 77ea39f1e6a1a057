#include "launcher/run/sandbox.h"

#include "launcher/backend/container/docker.h"
#include "launcher/backend/container/shim.h"
#include "launcher/backend/native/native.h"
#include "launcher/backend/native/probe.h"
#include "launcher/backend/staging.h"
#include "launcher/confine/landlock.h"

static const struct sandbox_features ALL_BUT_LANDLOCK = {
    .namespaces = true, .mounts = true, .network = true, .seccomp = true};

static const struct backend_ops *backend_of(const struct settings *settings)
{
    static const struct backend_ops *const BACKENDS[] = {
        [BACKEND_NATIVE] = &NATIVE_BACKEND,
        [BACKEND_PODMAN] = &PODMAN_BACKEND,
        [BACKEND_DOCKER] = &DOCKER_BACKEND,
    };
    return BACKENDS[settings->backend];
}

static const char *consequence_for_network(int abi)
{
    return abi >= LANDLOCK_ABI_PORTS ? "TCP works only to the proxy's port number, but on any "
                                       "host; UDP is open; other users can use the proxy"
                                     : "the network is OPEN; only programs that honour the proxy "
                                       "variables are checked; other users can use the proxy";
}

static const char *consequence(enum probe probe, int abi)
{
    switch (probe) {
    case PROBE_NAMESPACES:
        return "the command sees your other processes, and may be able to signal them";
    case PROBE_MOUNTS:
        return abi == 0 ? "ALL your files can be read and written"
                        : "nothing in the workspace is read-only or hidden; hidden folders can be "
                          "listed; modes of files can be changed;\n"
                          "  the host's Unix sockets may be in reach; only $TMPDIR is temporary, "
                          "and it has no cap";
    case PROBE_NETWORK:
        return consequence_for_network(abi);
    case PROBE_LANDLOCK:
        return "only mounts guard your files, and Unix sockets that the host binds later are in "
               "reach";
    default:
        return "all system calls are open to the command and to the proxy";
    }
}

static void probe_layers(struct run_sandbox *sandbox, int max_landlock_abi)
{
    struct probe_result results[PROBE_COUNT];
    bool has[PROBE_COUNT];
    probe_all(max_landlock_abi, results);
    for (enum probe probe = 0; probe < PROBE_COUNT; probe++)
        has[probe] = results[probe].outcome < PROBE_FAILED;
    sandbox->available = (struct sandbox_features){
        .namespaces = has[PROBE_NAMESPACES],
        .mounts = has[PROBE_MOUNTS],
        .network = has[PROBE_NETWORK],
        .seccomp = has[PROBE_SECCOMP],
    };
    if (has[PROBE_LANDLOCK])
        landlock_find_abi(max_landlock_abi, &sandbox->available.landlock_abi, NULL);

    AUTO_BUFFER struct buffer text = {0};
    for (enum probe probe = 0; probe < PROBE_COUNT; probe++) {
        if (has[probe])
            continue;
        memory_strings_add(&sandbox->missing, probe_name(probe));
        buffer_format(&text, "\n%s: %s", probe_name(probe),
                      consequence(probe, sandbox->available.landlock_abi));
    }
    if (text.length > 0)
        error_report("WARNING: enforcement is warn, and these layers are MISSING:%.*s\nFor the "
                     "fixes, run: sbx-net doctor",
                     (int)text.length, text.memory);
    else
        error_report("enforcement is warn; no layer is missing");
}

static void choose_backend(struct run_sandbox *sandbox, const struct settings *settings)
{
    sandbox->backend = backend_of(settings);
    sandbox->enforced = sandbox->backend->features(settings, &sandbox->available);
}

bool run_sandbox_choose(struct run_sandbox *sandbox, const struct settings *settings,
                        struct error *error)
{
    sandbox->available = ALL_BUT_LANDLOCK;
    if (settings->enforcement == ENFORCEMENT_WARN)
        probe_layers(sandbox, settings->max_landlock_abi);
    else if (!landlock_find_abi(settings->max_landlock_abi, &sandbox->available.landlock_abi,
                                error))
        return false;
    choose_backend(sandbox, settings);
    return true;
}

void run_sandbox_assume(struct run_sandbox *sandbox, const struct settings *settings)
{
    sandbox->available = ALL_BUT_LANDLOCK;
    landlock_find_abi(settings->max_landlock_abi, &sandbox->available.landlock_abi, NULL);
    choose_backend(sandbox, settings);
}

struct environment_spec run_sandbox_environment(const struct run_sandbox *sandbox,
                                                const struct settings *settings)
{
    return (struct environment_spec){
        .settings = settings,
        .extra_variables = &sandbox->layout.variables,
        .run = "",
        .folder = "/",
        .http_port = settings->ports.http,
        .has_host_files = sandbox->enforced.has_host_files,
    };
}

void run_sandbox_free(struct run_sandbox *sandbox)
{
    staging_remove(sandbox->staging);
    free(sandbox->staging);
    limits_free(&sandbox->limit_state);
    layout_free(&sandbox->layout);
    memory_strings_free(&sandbox->missing);
}
