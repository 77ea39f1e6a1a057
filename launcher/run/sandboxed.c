#include "launcher/run/sandboxed.h"

#include "launcher/backend/environment.h"
#include "launcher/backend/staging.h"
#include "launcher/backend/stdio.h"
#include "launcher/confine/landlock.h"
#include "launcher/confine/seccomp.h"
#include "launcher/fs/changes.h"
#include "launcher/fs/copy_sync.h"
#include "launcher/review/git_settings.h"
#include "launcher/run/agent_note.h"
#include "launcher/run/claude_settings.h"
#include "launcher/run/inside_answers.h"
#include "launcher/run/inside_setup.h"
#include "launcher/run/plan_fs.h"
#include "launcher/run/secret_values.h"
#include "launcher/supervisor/startup.h"

/* A container's check has refused the option, or warned of the key. */
static bool is_traced(const struct run *run)
{
    const struct settings *settings = &run->config.loaded.settings;
    return settings->trace && settings->backend == BACKEND_NATIVE;
}

/* Everything that can refuse the run comes here, before any process is started. */
static bool prepare(struct run *run, struct error *error)
{
    const struct grants *grants = &run->config.grants;
    const struct router_ports ports = run->config.loaded.settings.ports;
    struct run_network *network = &run->network;
    struct run_sandbox *sandbox = &run->sandbox;
    if (ports.http == ports.socks)
        return error_set(error, "--http-port and --socks-port must differ");
    if (!stdio_check(error))
        return false;
    if (!sandbox->backend->check(grants, error))
        return false;
    if (is_traced(run)) {
        if (!tracer_check(&sandbox->available, error))
            return false;
    }
    if (!run_network_prepare(network, &run->config, error))
        return false;
    if (!tls_setup_prepare(grants, network->rules.policy, &network->tls_setup, error))
        return false;
    if (!secret_refresh_prepare(&network->secret_refresh, grants, &network->tls_setup.secrets,
                                error))
        return false;
    secret_values_redact(&network->tls_setup.secrets, &run->config.command);
    if (!limits_prepare(grants, sandbox->enforced.limits_place, &sandbox->limit_state, error))
        return false;
    if (!xdg_make_folder(run->config.loaded.xdg.config, error))
        return false;
    return run_log_open(&run->log, &run->config, error);
}

/* The proxy makes the run's certificate authority while the other files are being planned. */
static bool add_ca_to_plan(struct run *run, struct error *error)
{
    if (!run->network.tls_setup.inspects)
        return true;
    AUTO_BUFFER struct buffer certificate = {0};
    if (!proxy_process_await_ca(&run->network.proxy, &certificate, error))
        return false;
    run_plan_ca(&run->sandbox, &run->config, &run->network, buffer_bytes(&certificate));
    return true;
}

static bool prepare_files(struct run *run, struct error *error)
{
    struct run_sandbox *sandbox = &run->sandbox;
    if (!sandbox->backend->prepare_fs(&run->config.grants, error))
        return false;
    if (!copy_sync_all(&run->config.grants, sandbox->available.mounts, error))
        return false;
    if (!run_plan_fs(sandbox, &run->config, &run->network, run->log.file.text, error))
        return false;
    if (!inside_setup_plan(run, error))
        return false;
    claude_settings_merge(run);
    agent_note_add(run);
    if (!git_settings_prepare(&sandbox->layout.git_copies, &run->config.loaded.xdg,
                              run->log.audit.run, error))
        return false;
    if (!add_ca_to_plan(run, error))
        return false;
    if (!sandbox->enforced.needs_staging)
        return true;
    sandbox->staging = staging_make(&run->config.grants, &sandbox->layout.plan, error);
    return sandbox->staging != NULL;
}

static const char *working_directory(const struct grants *grants)
{
    const char *workspace = grants_workspace(grants);
    return path_within(grants->folder, workspace) ? grants->folder : workspace;
}

static struct strings build_environment(const struct run *run, uint16_t http_port)
{
    const struct run_sandbox *sandbox = &run->sandbox;
    struct environment_spec spec = run_sandbox_environment(sandbox, &run->config.loaded.settings);
    spec.run = run->log.audit.run;
    spec.folder = working_directory(&run->config.grants);
    spec.http_port = http_port;
    struct strings environment = environment_build(environ, &spec);
    if (!sandbox->available.mounts)
        staging_redirect(sandbox->staging, &run->config.grants, &environment);
    inside_setup_environment(run, &environment);
    secret_values_add_prefixes(&run->network.tls_setup.secrets, &environment);
    secret_values_redact(&run->network.tls_setup.secrets, &environment);
    return environment;
}

static struct trace_hook start_tracer(struct run *run, struct supervisor_args *args,
                                      const struct strings *environment)
{
    struct trace_hook hook = {.channel = -1};
    if (!is_traced(run))
        return hook;
    const struct tracer_settings settings = {.audit = &run->log.audit,
                                             .grants = &run->config.grants,
                                             .layout = &run->sandbox.layout,
                                             .secrets = &run->network.tls_setup.secrets,
                                             .environment = environment};
    AUTO_CLOSE int sockets = -1;
    tracer_start(&run->tracer, &settings, &hook, &sockets);
    proxy_process_send(&run->network.proxy, &(struct message){.type = MESSAGE_TRACER}, sockets);
    args->tracer_channel = run->tracer.channel;
    return hook;
}

/* The tracer's failure comes first, as it is the cause of the run's early end. */
static void finish_tracer(struct run *run)
{
    if (!tracer_finish(&run->tracer, &run->result.failure))
        run->result.failed = true;
}

static bool fork_sandbox(struct run *run, struct supervisor_args *args, struct sandbox_spec *spec,
                         struct error *error)
{
    struct run_sandbox *sandbox = &run->sandbox;
    int channel[2];
    int ports[2];
    message_channel(channel);
    message_channel(ports);
    spec->supervisor = channel[1];
    spec->ports_channel = ports[1];
    const pid_t pid = sandbox->backend->start(spec, error);
    close(channel[1]);
    close(ports[1]);
    sandbox->process =
        (struct sandbox){sandbox->backend, pid, channel[0], sandbox->available.namespaces};
    args->sandbox = &sandbox->process;
    if (sandbox->available.network)
        args->ports_channel = ports[0];
    return pid > 0;
}

/* Adds to the spec what depends on the planned files, and hands it to the back end. */
static bool complete_sandbox(struct run *run, struct supervisor_args *args,
                             struct sandbox_spec spec, struct error *error)
{
    const struct run_sandbox *sandbox = &run->sandbox;
    AUTO_STRINGS struct strings environment = build_environment(run, args->proxy_ports.http);
    spec.trace = start_tracer(run, args, &environment);
    __attribute__((unused)) AUTO_CLOSE const int trace_channel = spec.trace.channel;
    /* Later children would inherit the secrets, so they are erased. The proxy has its own copy. */
    secrets_free(spec.secrets);
    spec.plan = &sandbox->layout.plan;
    spec.staging = sandbox->staging;
    spec.command = run->config.command.items;
    spec.environment = environment.items;
    args->terminal = terminal_open(&spec.pty);
    if (!sandbox->backend->complete)
        return fork_sandbox(run, args, &spec, error);
    return sandbox->backend->complete(sandbox->process.channel, &spec, error);
}

/* `listeners` is the channel on which the proxy expects its sockets. */
static bool start_sandbox(struct run *run, struct supervisor_args *args, int listeners,
                          struct error *error)
{
    const struct run_sandbox *sandbox = &run->sandbox;
    struct sandbox_spec spec = {
        .secrets = &run->network.tls_setup.secrets,
        .run = run->log.audit.run,
        .grants = &run->config.grants,
        .ports = args->proxy_ports,
        .features = sandbox->available,
        .limit_state = &sandbox->limit_state,
        .folder = working_directory(&run->config.grants),
        .signal_mask = run->signal_mask,
        .proxy = listeners,
    };
    if (sandbox->backend->complete) {
        if (!fork_sandbox(run, args, &spec, error))
            return false;
    }
    if (!prepare_files(run, error))
        return false;
    return complete_sandbox(run, args, spec, error);
}

/* A command that could reach the control socket could answer its own questions. */
static bool can_hide_control_socket(const struct sandbox_features *available)
{
    return available->network || available->landlock_abi >= LANDLOCK_ABI_SCOPES;
}

static bool start_processes(struct run *run, struct supervisor_args *args, struct error *error)
{
    const struct sandbox_features *available = &run->sandbox.available;
    AUTO_CLOSE const int listeners =
        run_network_start(&run->network, &run->config, &run->log.audit, available);
    args->proxy_ports = run->config.loaded.settings.ports;
    if (!available->network) {
        args->proxy_ports.http = 0; /* any free port of the host's loopback */
        if (!port_forward_listen_on_host(&ADDRESS_LOOPBACKS[ADDRESS_V4], &args->proxy_ports.http,
                                         listeners, error))
            return false;
    }
    if (!start_sandbox(run, args, listeners, error))
        return false;
    if (!can_hide_control_socket(available))
        return true;
    return control_server_listen(&args->control_server, &run->config.loaded.xdg, run->log.audit.run,
                                 error);
}

static bool log_start(const struct run *run, bool capturing, struct error *error)
{
    const struct settings *settings = &run->config.loaded.settings;
    const struct backend_features *enforced = &run->sandbox.enforced;
    const struct audit_start record = {
        .landlock_abi = enforced->landlock_abi,
        .capture = capturing,
        .all_sockets_covered = enforced->covers_all_sockets,
        .nested_userns = enforced->nested_userns,
        .read_scope = settings_scope_name(enforced->read_scope),
        .enforcement = settings_enforcement_name(settings->enforcement),
        .backend = run->sandbox.backend->name,
        .missing = run->sandbox.missing.items,
        .offer_retry = settings->offer_retry,
    };
    return run_log_start(run, record, error);
}

/* A sandbox that fails to start prints the cause itself, and `error` then stays empty. */
static bool await_readiness(struct run *run, int *pty_master, struct error *error)
{
    const struct run_sandbox *sandbox = &run->sandbox;
    const int timeout_ms =
        sandbox->enforced.may_start_slowly ? STARTUP_NO_TIMEOUT : STARTUP_TIMEOUT_MS;
    struct message ready;
    const enum startup_result result =
        startup_await(sandbox->process.channel, ROUTE_SANDBOX_TO_SUPERVISOR, timeout_ms, &ready,
                      pty_master, error);
    if (result == STARTUP_ABANDONED) {
        sandbox->backend->stop(&sandbox->process, STOP_START_HANGS);
        return false;
    }
    /* A proxy that has failed is the cause of the sandbox's failure too, so it is asked first. */
    if (!run_network_await(&run->network, error))
        return false;
    if (result != STARTUP_READY)
        return false;
    if (!ready.as.ready.capturing && sandbox->available.network)
        error_report(ROUTER_NO_CAPTURE);
    if (!limits_join_cgroup(&sandbox->limit_state, sandbox->process.pid, error))
        return false;
    return log_start(run, ready.as.ready.capturing, error);
}

static bool begin_review_and_await(struct run *run, struct git_follower *follower, int *pty_master,
                                   struct error *error)
{
    if (!review_begin(&run->journal, &run->config.grants, &run->sandbox.layout, run->log.audit.run,
                      run->log.file.text, error))
        return false;
    if (!run_snapshots_begin(&run->snapshots, &run->config, &run->sandbox.layout.protect,
                             run->log.audit.run, error))
        return false;
    if (!git_settings_start_follower(&run->sandbox.layout.git_copies, &run->config.loaded.xdg,
                                     run->log.audit.run, follower, error))
        return false;
    return await_readiness(run, pty_master, error);
}

/* The terminal is the shell's again, so a question needs it to be ours for input and output. */
static void finish_review(struct run *run)
{
    const struct review_end end = {
        .run = run->log.audit.run,
        .xdg = &run->config.loaded.xdg,
        .audit = &run->log.audit,
        .can_ask =
            isatty(STDIN_FILENO) && isatty(STDERR_FILENO) && tcgetpgrp(STDIN_FILENO) == getpgrp(),
        .quiet = run->config.loaded.settings.quiet,
    };
    struct error error;
    if (review_finish(&run->journal, end, &error))
        return;
    if (run->result.failed)
        error_report("%s", run->result.failure.text);
    run->result.failed = true;
    run->result.failure = error;
}

static void watch_pid_files(const struct run *run, struct supervisor_args *args)
{
    if (!run->sandbox.layout.can_mount_copies)
        return;
    args->pid_files = (struct pid_file_watch){
        .grants = &run->config.grants,
        .audit = &run->log.audit,
        .terminal = args->terminal,
        .init = args->sandbox->pid,
        .channel = args->sandbox->channel,
    };
    pid_file_watch_begin(&args->pid_files);
}

bool sandboxed_run(struct run *run, struct error *error)
{
    if (!prepare(run, error))
        return false;
    struct supervisor_args args = run_begin_supervising(run);
    if (!start_processes(run, &args, error))
        return false;

    /* Init is busy mounting, so these steps add nothing to the start-up time. */
    if (run->sandbox.available.seccomp)
        args.seccomp_filter =
            seccomp_compile_for_command(run->config.loaded.settings.nested_userns);
    watch_pid_files(run, &args);
    args.can_add_files = run->sandbox.layout.can_mount_copies;
    ruleset_hash(run->network.rules.policy, run->network.policy_hash);
    struct change_snapshot *before = changes_snapshot(&run->config.grants, &run->sandbox.layout);

    struct git_follower follower = {0};
    const bool ready = begin_review_and_await(run, &follower, &args.pty_master, error);
    if (ready) {
        args.facts = run_describe(run);
        args.inside_answers = inside_answers_of(run);
        run_snapshots_follow(&run->snapshots, &run->config, &run->log.audit);
        supervisor_run(&args, &run->result);
        finish_tracer(run);
        run_snapshots_stop(&run->snapshots);
    }
    git_settings_stop_follower(&follower);
    /* This comes first, as the review tells the user of its own changes. */
    run->changed = changes_since(before);
    memory_auto_close(&args.seccomp_filter);
    if (!ready) {
        journal_remove(&run->journal);
        return false;
    }
    finish_review(run);
    /* This comes last, so that a redo cannot bring back what the review took away. */
    run_snapshots_end(&run->snapshots, &run->config, &run->log.audit);
    return true;
}
