/* `sbx-net run`: check everything, start the proxy and the sandbox, supervise, and report. */
#include "audit/value.h"
#include "common/clock.h"
#include "common/text.h"
#include "launcher/commands/commands.h"
#include "launcher/confine/landlock.h"
#include "launcher/confine/seccomp.h"
#include "launcher/inspection/inspecting.h"
#include "launcher/inspection/vault.h"
#include "launcher/sandbox/environment.h"
#include "launcher/sandbox/sandbox.h"
#include "launcher/settings/keys.h"
#include "launcher/supervisor/logfile.h"
#include "launcher/supervisor/supervisor.h"
#include "launcher/tools/outfit.h"
#include "launcher/view/sensitive.h"
#include "launcher/view/stores.h"
#include "launcher/view/view.h"

#include <sys/wait.h>

enum { STATUS_DENIED = 123, STATUS_SIGNAL_BASE = 128, MAX_SHOWN_WORDS = 32, MAX_SHOWN_WORD = 256 };

static const struct usage USAGE = {
    "run",
    "Usage: sbx-net run [OPTIONS] [--] COMMAND...\n"
    "Runs COMMAND so that it reaches only allowed hosts and writes only to its workspace.\n\n"
    "  sbx-net run -- claude\n"
    "  sbx-net run -- npm install\n"
    "  sbx-net run --allow api.example.org --env API_KEY -- ./agent\n",
    true,
    ERROR_EXIT_STATUS,
};

struct run {
    char name[AUDIT_RUN_SIZE];
    struct layers layers;
    struct strings command;
    struct route route;
    struct grants grants;
    struct rules rules;
    char policy_hash[RULES_HASH_SIZE];
    enum unlisted unlisted;
    struct delegate delegate;
    struct inspecting inspecting;
    int landlock_abi;
    struct path log;
    struct audit audit;
    struct syslog syslog;
    struct view view;
    struct supervisor supervisor;
};

static bool prepare_settings(struct run *run, char *const *arguments, struct error *error)
{
    struct settings *settings = &run->layers.settings;
    const struct option_group groups[] = {KEYS_ALL_GROUPS(settings), {0}};
    AUTO_STRINGS struct strings typed = options_parse(&USAGE, groups, arguments);
    if (typed.count == 0)
        options_fail(&USAGE, "name a command to run");
    if (!layers_load(&run->layers, LAYERS_WITH_PROJECT, typed.items[0], error))
        return false;
    memory_strings_add(&run->command, typed.items[0]);
    memory_strings_add_all(&run->command, &settings->args);
    for (size_t i = 1; i < typed.count; i++)
        memory_strings_add(&run->command, typed.items[i]);
    return (settings->ports.http != settings->ports.socks ||
            error_set(error, "--http-port and --socks-port must differ")) &&
           proxy_process_find_route(settings, &run->route, error);
}

static bool prepare_rules(struct run *run, struct error *error)
{
    const struct settings *settings = &run->layers.settings;
    if (!rules_load(&run->layers, &run->rules, error))
        return false;
    for (size_t i = 0; i < run->rules.file_count; i++) {
        if (!grants_keep_out_list(&run->grants, run->rules.files[i].list.path, error))
            return false;
    }
    run->unlisted = settings_unlisted(settings);
    return (!settings->approval_command ||
            program_prepare("--approval-command", settings->approval_command, &run->grants,
                            &run->delegate.program, error)) &&
           inspecting_prepare(&run->grants, run->rules.policy, &run->inspecting, error);
}

/* Whatever can refuse the run does so here, before any process is started. */
static bool prepare(struct run *run, char *const *arguments, struct error *error)
{
    const struct settings *settings = &run->layers.settings;
    if (!streams_check(error) || !prepare_settings(run, arguments, error) ||
        !grants_resolve(&run->layers, &run->grants, error) ||
        !landlock_find_abi(settings->max_landlock_abi, &run->landlock_abi, error))
        return false;
    if (!prepare_rules(run, error) || !places_make_folder(run->layers.places.config, error) ||
        !places_make_folder(run->layers.places.logs, error))
        return false;

    audit_name_run(run->name);
    const int log =
        logfile_open(settings, &run->layers.places, &run->grants, run->name, &run->log, error);
    if (log < 0)
        return false;
    audit_begin(&run->audit, log, run->name);
    return !settings->syslog || syslog_open(&run->syslog, &run->audit, error);
}

static bool plan_view(struct run *run, struct error *error)
{
    AUTO_STRINGS struct strings ours = {0};
    memory_strings_add(&ours, "/proc/self/exe");
    memory_strings_add(&ours, run->log.text);
    memory_strings_add_all(&ours, &run->delegate.program.files);
    memory_strings_add_all(&ours, &run->inspecting.files);
    return stores_prepare(&run->grants, error) &&
           view_plan(&run->grants, &ours, run->landlock_abi < LANDLOCK_ABI_SOCKET_FILES, &run->view,
                     error);
}

static bool plan_trust(struct run *run, struct error *error)
{
    AUTO_BUFFER struct buffer authority = {0};
    if (scope_is_empty(&run->inspecting.scope))
        return true;
    if (!proxy_process_await_authority(&run->supervisor.proxy, &authority, error))
        return false;
    outfit_certificates(&(struct outfit){&run->grants, &run->view.plan, &run->view.variables},
                        buffer_bytes(&run->inspecting.roots), buffer_bytes(&authority));
    return true;
}

static bool start_processes(struct run *run, struct error *error)
{
    struct supervisor *supervisor = &run->supervisor;
    const char *workspace = grants_workspace(&run->grants);
    struct sandbox sandbox = {
        .plan = &run->view.plan,
        .ports = run->layers.settings.ports,
        .landlock_abi = run->landlock_abi,
        .command = run->command.items,
        .folder = path_within(run->grants.folder, workspace) ? run->grants.folder : workspace,
    };
    *supervisor = (struct supervisor){.plan = &run->view.plan,
                                      .audit = &run->audit,
                                      .rules = &run->rules,
                                      .grants = &run->grants,
                                      .scope = &run->inspecting.scope,
                                      .delegate = &run->delegate,
                                      .syslog = &run->syslog};
    supervisor->signals = supervisor_block_signals(&sandbox.signal_mask);

    int sockets[2];
    message_channel(sockets);
    AUTO_CLOSE const int proxy_end = sockets[0];
    AUTO_CLOSE const int init_end = sockets[1];
    sandbox.proxy = init_end;
    supervisor->proxy = proxy_process_start(
        (struct proxy_settings){run->rules.policy, run->unlisted, run->layers.settings.dns_range,
                                &run->route, &run->audit, inspecting_settings(&run->inspecting),
                                NULL, -1, proxy_end},
        run->landlock_abi);

    if (!plan_view(run, error) || !plan_trust(run, error))
        return false;
    AUTO_STRINGS struct strings environment = environment_build(
        environ, &run->layers.settings, &run->view.variables, run->name, sandbox.folder);
    vault_conceal(&run->inspecting.secrets, &environment);
    vault_conceal(&run->inspecting.secrets, &run->command);
    secrets_free(&run->inspecting.secrets); /* the proxy has them, and init is to be our copy */
    int channel[2];
    message_channel(channel);
    supervisor->sandbox = channel[0];
    int ports[2];
    message_channel(ports);
    supervisor->ports = (struct ports){.init = ports[0], .reserved = sandbox.ports};
    sandbox.ports_channel = ports[1];
    supervisor->terminal = terminal_open(&sandbox.pty);
    sandbox.supervisor = channel[1];
    sandbox.environment = environment.items;
    supervisor->init = sandbox_start(&sandbox, error);
    close(channel[1]);
    close(ports[1]);
    return supervisor->init > 0 &&
           server_listen(&supervisor->server, &run->layers.places, run->name, error);
}

static bool log_start(const struct run *run, bool capturing, struct error *error)
{
    const struct audit_start record = {
        .command = run->command.items,
        .workspace = grants_workspace(&run->grants),
        .user = run->layers.places.user,
        .policy_hash = run->policy_hash,
        .approval = settings_unlisted_name(run->unlisted),
        .landlock_abi = run->landlock_abi,
        .capture = capturing,
        .all_sockets_covered = run->landlock_abi >= LANDLOCK_ABI_SOCKET_FILES,
        .nested_userns = run->layers.settings.nested_userns,
        .read_scope = settings_scope_name(run->layers.settings.read_scope),
    };
    return audit_start(&run->audit, &record) ||
           error_set(error, "cannot write the audit log %s: %m", run->log.text);
}

/* An init that fails has said why itself, and then `error` is left empty. */
static bool await_readiness(struct run *run, int *master, struct error *error)
{
    struct supervisor *supervisor = &run->supervisor;
    struct message sandbox;
    struct message proxy;
    const bool built = message_await(supervisor->sandbox, -1, &sandbox, master);
    if (!message_await(supervisor->proxy.channel, -1, &proxy, NULL)) {
        proxy_process_reap(&supervisor->proxy, true, error);
        return false;
    }
    if (!built)
        return false;
    if (!sandbox.value)
        error_report(ROUTER_NO_CAPTURE);
    if (run->unlisted == UNLISTED_LEARN)
        error_report(
            "WARNING: with --learn, EVERY public host is allowed unless a deny rule names it");
    return log_start(run, sandbox.value, error);
}

/* What `status` and `approve` show of this run. A command can be far longer than is of use there.
 */
static json_t *describe(const struct run *run)
{
    json_t *command = json_array();
    for (size_t i = 0; i < run->command.count && i < MAX_SHOWN_WORDS; i++) {
        char word[MAX_SHOWN_WORD];
        text_copy(word, sizeof word, run->command.items[i]);
        json_array_append_new(command, value_of_text(word));
    }
    return json_pack("{ss si so so so ss}", "run", run->name, "pid", getpid(), "command", command,
                     "workspace", value_of_text(grants_workspace(&run->grants)), "log",
                     value_of_text(run->log.text), "approval",
                     settings_unlisted_name(run->unlisted));
}

static int abandon(struct run *run, const struct error *error)
{
    struct supervisor *supervisor = &run->supervisor;
    int status = 0;
    if (supervisor->init > 0) {
        kill(supervisor->init, SIGKILL);
        waitpid(supervisor->init, &status, 0);
    }
    if (supervisor->proxy.pid > 0)
        proxy_process_reap(&supervisor->proxy, true, NULL);
    if (*error->text || WIFSIGNALED(status))
        error_report("%s", *error->text ? error->text : "the sandbox was killed while it started");
    if (run->log.exists && !run->layers.settings.log)
        unlink(run->log.text);
    return ERROR_EXIT_STATUS;
}

static int exit_status(const struct run *run)
{
    const struct supervisor *supervisor = &run->supervisor;
    const int status = supervisor->wait_status;
    if (supervisor->failed)
        return ERROR_EXIT_STATUS;
    if (run->layers.settings.fail_on_deny && supervisor->summary.totals[TOTAL_DENIED] > 0)
        return STATUS_DENIED;
    return WIFSIGNALED(status) ? STATUS_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

static int report(struct run *run, const struct strings *changed, int64_t ms)
{
    const struct supervisor *supervisor = &run->supervisor;
    const uint64_t *counts = supervisor->summary.totals;
    const struct audit_totals totals = {counts[TOTAL_ALLOWED], counts[TOTAL_DENIED],
                                        counts[TOTAL_SENT], counts[TOTAL_RECEIVED]};
    const int status = exit_status(run);
    if (!audit_exit(&run->audit, status, ms, supervisor->summary.has_totals ? &totals : NULL))
        error_report("cannot finish the audit log %s: %m", run->log.text);
    struct error error;
    if (run->syslog.run && !syslog_close(&run->syslog, &error))
        error_report("%s", error.text);
    if (run->unlisted == UNLISTED_LEARN)
        summary_print_learnt(&supervisor->summary);
    if (!run->layers.settings.quiet) {
        summary_print_refusals(&supervisor->summary, run->log.text);
        summary_print_changes(changed);
    }
    if (supervisor->failed)
        error_report("%s", supervisor->failure.text);
    else
        supervisor_pass_on_interrupt(supervisor);
    return status;
}

static int execute(struct run *run, char *const *arguments)
{
    const int64_t started = clock_ms();
    struct error error = {""};
    if (!prepare(run, arguments, &error) || !start_processes(run, &error))
        return abandon(run, &error);

    /* Init is busy mounting, so these cost no time here. */
    AUTO_CLOSE const int filter = seccomp_compile_for_command(run->layers.settings.nested_userns);
    rules_hash(run->rules.policy, run->policy_hash);
    struct sensitive *before = sensitive_note(&run->grants, &run->view.watched);
    int master = -1;
    const bool ready = await_readiness(run, &master, &error);
    if (ready)
        supervisor_run(&run->supervisor, master, filter, describe(run));
    AUTO_STRINGS struct strings changed = sensitive_changes(before);
    return ready ? report(run, &changed, clock_ms() - started) : abandon(run, &error);
}

int commands_run(char *const *arguments)
{
    struct run run = {0};
    const int status = execute(&run, arguments);
    summary_free(&run.supervisor.summary);
    view_free(&run.view);
    path_free(&run.log);
    program_free(&run.delegate.program);
    inspecting_free(&run.inspecting);
    rules_free(&run.rules);
    grants_free(&run.grants);
    route_free(&run.route);
    memory_strings_free(&run.command);
    layers_free(&run.layers);
    return status;
}
