#include "launcher/run/sandboxed.h"

#include "launcher/backend/container/shim.h"
#include "launcher/backend/environment.h"
#include "launcher/backend/native/native.h"
#include "launcher/backend/native/probe.h"
#include "launcher/backend/staging.h"
#include "launcher/backend/stdio.h"
#include "launcher/confine/landlock.h"
#include "launcher/confine/seccomp.h"
#include "launcher/fs/changes.h"
#include "launcher/fs/volumes.h"
#include "launcher/run/plan_fs.h"
#include "launcher/run/secret_values.h"
#include "launcher/supervisor/port_forward.h"
#include "launcher/supervisor/startup.h"

static bool is_native(const struct run *run)
{
    return run->config.settings.backend == BACKEND_NATIVE;
}

static bool check_backend(struct run *run, struct error *error)
{
    const struct settings *settings = &run->config.settings;
    const struct setting *image = settings_last(settings, KEY_IMAGE);
    if (!is_native(run))
        return podman_prepare(&run->grants, &run->engine, error);
    return !image || image->layer != LAYER_OPTION ||
           settings_refuse(image, &(struct error){"that needs --backend podman"}, error);
}

/* Whatever can refuse the run does so here, before the proxy and the sandbox are started. */
static bool prepare(struct run *run, struct error *error)
{
    const struct router_ports ports = run->config.settings.ports;
    if (ports.http == ports.socks)
        return error_set(error, "--http-port and --socks-port must differ");
    if (!stdio_check(error) || !check_backend(run, error) || !run_prepare_gate(run, error) ||
        !tls_setup_prepare(&run->grants, run->rules.policy, &run->tls_setup, error))
        return false;
    const enum limits_place place = !is_native(run)            ? LIMITS_BY_ENGINE
                                    : run->features.namespaces ? LIMITS_UNDER_INIT
                                                               : LIMITS_ON_HOST;
    return limits_prepare(&run->grants, place, &run->limit_state, error) &&
           xdg_make_folder(run->config.xdg.config, error) && run_open_log(run, error);
}

static bool plan_trust(struct run *run, struct error *error)
{
    AUTO_BUFFER struct buffer authority = {0};
    if (ca_scope_is_empty(&run->tls_setup.scope))
        return true;
    if (!proxy_process_await_ca(&run->supervisor.proxy, &authority, error))
        return false;
    run_plan_ca(run, buffer_bytes(&authority));
    return true;
}

static bool plan_view(struct run *run, struct error *error)
{
    if (is_native(run) && !volumes_prepare(&run->grants, error))
        return false;
    if (!run_plan_fs(run, error))
        return false;
    if (!plan_trust(run, error))
        return false;
    return (is_native(run) && run->features.mounts) ||
           (run->staging = staging_make(&run->layout.plan, error));
}

static struct strings build_environment(struct run *run, const char *folder)
{
    struct strings environment = environment_build(environ, &run->config.settings,
                                                   &run->layout.variables, run->name, folder);
    if (!run->features.mounts)
        staging_redirect(run->staging, &run->grants, &environment);
    secret_values_redact(&run->tls_setup.secrets, &environment);
    secret_values_redact(&run->tls_setup.secrets, &run->command);
    secrets_free(&run->tls_setup.secrets); /* the proxy has them, and init is to be our copy */
    return environment;
}

static bool start_sandbox(struct run *run, int proxy, struct error *error)
{
    struct supervisor *supervisor = &run->supervisor;
    const char *workspace = grants_workspace(&run->grants);
    const char *folder =
        path_within(run->grants.folder, workspace) ? run->grants.folder : workspace;
    AUTO_STRINGS struct strings environment = build_environment(run, folder);
    int channel[2];
    int ports[2];
    message_channel(channel);
    message_channel(ports);
    struct sandbox_spec sandbox = {
        .plan = &run->layout.plan,
        .ports = run->config.settings.ports,
        .features = run->features,
        .limit_state = &run->limit_state,
        .staging = run->staging,
        .command = run->command.items,
        .environment = environment.items,
        .folder = folder,
        .signal_mask = run->signal_mask,
        .supervisor = channel[1],
        .ports_channel = ports[1],
        .proxy = proxy,
    };
    supervisor->sandbox = channel[0];
    supervisor->ports = (struct port_forwards){
        .sockets.channel = run->features.network ? ports[0] : -1, .reserved = sandbox.ports};
    supervisor->terminal = terminal_open(&sandbox.pty);
    supervisor->init_clears_up = !is_native(run) || !run->features.namespaces;
    supervisor->init = is_native(run)
                           ? native_start(&sandbox, error)
                           : shim_start(&sandbox, &run->grants, &run->engine, run->name, error);
    close(channel[1]);
    close(ports[1]);
    return supervisor->init > 0;
}

static bool start(struct run *run, struct error *error)
{
    AUTO_CLOSE const int proxy = run_start_proxy(run, NULL, 0);
    uint16_t *port = &run->config.settings.ports.http;
    if (!run->features.network) {
        *port = 0;
        if (!port_forward_listen_on_host(&ADDRESS_LOOPBACKS[ADDRESS_V4], port, proxy, error))
            return false;
    }
    /* Where nothing keeps the command from the control socket, it could answer its own questions.
     */
    const bool has_control =
        run->features.network || run->features.landlock_abi >= LANDLOCK_ABI_SCOPES;
    return plan_view(run, error) && start_sandbox(run, proxy, error) &&
           (!has_control ||
            control_server_listen(&run->supervisor.server, &run->config.xdg, run->name, error));
}

static bool log_start(const struct run *run, bool capturing, struct error *error)
{
    const struct settings *settings = &run->config.settings;
    const struct audit_start record = {
        .landlock_abi = is_native(run) ? run->features.landlock_abi : 0,
        .capture = capturing,
        .all_sockets_covered = run_covers_all_sockets(run),
        .nested_userns = settings->nested_userns || !is_native(run) || !run->features.seccomp,
        .read_scope =
            settings_scope_name(is_native(run) ? settings->read_scope : READ_SCOPE_RESTRICTED),
        .enforcement = settings_enforcement_name(settings->enforcement),
        .backend = settings_backend_name(settings->backend),
        .missing = run->missing.items,
        .offer_retry = settings->offer_retry,
    };
    return run_log_start(run, record, error);
}

/* An init that fails has said why itself, and then `error` is left empty. */
static bool await_readiness(struct run *run, int *master, struct error *error)
{
    struct message ready;
    /* Podman may first have to pull an image, which can take any time. */
    const int timeout_ms = is_native(run) ? STARTUP_TIMEOUT_MS : STARTUP_NO_TIMEOUT;
    const enum startup_result result = startup_await(
        run->supervisor.sandbox, ROUTE_SANDBOX_TO_SUPERVISOR, timeout_ms, &ready, master, error);
    if (result == STARTUP_ABANDONED) {
        /* That reaches a Podman that is still at work, and the driver then cleans up. */
        if (is_native(run))
            kill(run->supervisor.init, SIGKILL);
        else
            killpg(run->supervisor.init, SIGTERM);
        return false;
    }
    if (!run_await_proxy(run, error) || result != STARTUP_READY)
        return false;
    if (!ready.as.ready.capturing && run->features.network)
        error_report(ROUTER_NO_CAPTURE);
    return limits_join_cgroup(&run->limit_state, run->supervisor.init, error) &&
           log_start(run, ready.as.ready.capturing, error);
}

bool sandboxed_run(struct run *run, struct error *error)
{
    if (!prepare(run, error) || !start(run, error))
        return false;

    /* Init is busy mounting, so these cost no time here. */
    AUTO_CLOSE const int filter =
        run->features.seccomp ? seccomp_compile_for_command(run->config.settings.nested_userns)
                              : -1;
    ruleset_hash(run->rules.policy, run->policy_hash);
    struct change_snapshot *before = changes_snapshot(&run->grants, &run->layout.watched);
    int master = -1;
    const bool ready = await_readiness(run, &master, error);
    if (ready)
        supervisor_run(&run->supervisor, master, filter, run_describe(run));
    run->changed = changes_since(before);
    return ready;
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

static void survey(struct run *run)
{
    struct probe_result results[PROBE_COUNT];
    bool has[PROBE_COUNT];
    probe_all(run->config.settings.max_landlock_abi, results);
    for (enum probe probe = 0; probe < PROBE_COUNT; probe++)
        has[probe] = results[probe].outcome < PROBE_FAILED;
    run->features = (struct sandbox_features){has[PROBE_NAMESPACES], has[PROBE_MOUNTS],
                                              has[PROBE_NETWORK], has[PROBE_SECCOMP], 0};
    if (has[PROBE_LANDLOCK])
        landlock_find_abi(run->config.settings.max_landlock_abi, &run->features.landlock_abi, NULL);

    AUTO_BUFFER struct buffer text = {0};
    for (enum probe probe = 0; probe < PROBE_COUNT; probe++) {
        if (has[probe])
            continue;
        memory_strings_add(&run->missing, probe_name(probe));
        buffer_format(&text, "\n%s: %s", probe_name(probe),
                      consequence(probe, run->features.landlock_abi));
    }
    if (text.length > 0)
        error_report("WARNING: enforcement is warn, and these layers are MISSING:%.*s\nFor the "
                     "fixes, run: sbx-net doctor",
                     (int)text.length, text.memory);
    else
        error_report("enforcement is warn; no layer is missing");
}

bool sandboxed_find_features(struct run *run, struct error *error)
{
    const struct settings *settings = &run->config.settings;
    run->features = (struct sandbox_features){true, true, true, true, 0};
    if (settings->enforcement != ENFORCEMENT_WARN)
        return landlock_find_abi(settings->max_landlock_abi, &run->features.landlock_abi, error);
    survey(run);
    return true;
}
