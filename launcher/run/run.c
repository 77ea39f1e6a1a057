#include "launcher/run/run.h"

#include "audit/record.h"
#include "common/clock.h"
#include "common/text.h"
#include "launcher/backend/staging.h"
#include "launcher/config/project_index.h"
#include "launcher/run/logfile.h"
#include "launcher/supervisor/signals.h"

#include <sys/wait.h>

enum { STATUS_SIGNAL_BASE = 128, MAX_SHOWN_WORDS = 32, MAX_SHOWN_WORD = 256 };

bool run_prepare_gate(struct run *run, struct error *error)
{
    const struct settings *settings = &run->config.settings;
    if (!proxy_process_find_route(settings, &run->route, error) ||
        !ruleset_load(&run->config, &run->rules, error))
        return false;
    for (size_t i = 0; i < run->rules.file_count; i++) {
        if (!grants_keep_out_list(&run->grants, run->rules.files[i].list.path, error))
            return false;
    }
    run->unlisted = settings_unlisted(settings);
    return !settings->approval_command ||
           subprocess_prepare("--approval-command", settings->approval_command, &run->grants,
                              &run->approval_command.program, error);
}

bool run_open_log(struct run *run, struct error *error)
{
    const struct settings *settings = &run->config.settings;
    if (!xdg_make_folder(run->config.xdg.logs, error))
        return false;
    project_index_update(&run->config.xdg, run->config.project.root);
    audit_name_run(run->name);
    const int log =
        logfile_open(settings, &run->config.xdg, &run->grants, run->name, &run->log, error);
    if (log < 0)
        return false;
    audit_begin(&run->audit, log, run->name);
    run->audit.has_other_writers = settings->log != NULL;
    return !settings->syslog || syslog_open(&run->syslog, &run->audit, error);
}

int run_start_proxy(struct run *run, const struct address_range *clients, size_t client_count)
{
    struct supervisor *supervisor = &run->supervisor;
    *supervisor = (struct supervisor){.plan = &run->layout.plan,
                                      .audit = &run->audit,
                                      .limit_state = &run->limit_state,
                                      .sandbox = -1,
                                      .rules = &run->rules,
                                      .grants = &run->grants,
                                      .scope = &run->tls_setup.scope,
                                      .approval_command = &run->approval_command,
                                      .syslog = &run->syslog,
                                      .server.fd = -1,
                                      .ports.sockets.channel = -1};
    supervisor->signals = signals_block(&run->signal_mask);
    int channel[2];
    message_channel(channel);
    const struct proxy_settings settings = {
        .policy = run->rules.policy,
        .unlisted = run->unlisted,
        .dns_range = run->config.settings.dns_range,
        .route = &run->route,
        .audit = &run->audit,
        .inspection = tls_setup_settings(&run->tls_setup),
        .clients = clients,
        .client_count = client_count,
        .sandbox = channel[0],
    };
    supervisor->proxy = proxy_process_start(settings, &run->features);
    close(channel[0]);
    return channel[1];
}

bool run_await_proxy(struct run *run, struct error *error)
{
    if (!proxy_process_await(&run->supervisor.proxy, NULL, error))
        return false;
    if (run->unlisted == UNLISTED_LEARN)
        error_report(
            "WARNING: with --learn, EVERY public host is allowed unless a deny rule names it");
    return true;
}

bool run_log_start(const struct run *run, struct audit_start record, struct error *error)
{
    record.command = run->command.items;
    record.workspace = run->config.project.workspace;
    record.user = run->config.xdg.user;
    record.policy_hash = run->rules.policy ? run->policy_hash : NULL;
    record.approval = run->rules.policy ? settings_unlisted_name(run->unlisted) : NULL;
    record.limits = limits_describe(&run->limit_state);
    return audit_start(&run->audit, &record) ||
           error_set(error, "cannot write the audit log %s: %m", run->log.text);
}

/* A command can be far longer than is of use there. */
json_t *run_describe(const struct run *run)
{
    json_t *command = json_array();
    for (size_t i = 0; i < run->command.count && i < MAX_SHOWN_WORDS; i++) {
        char word[MAX_SHOWN_WORD];
        text_copy(word, sizeof word, run->command.items[i]);
        json_array_append_new(command, record_string(word));
    }
    return json_pack("{ss si so so so ss}", "run", run->name, "pid", getpid(), "command", command,
                     "workspace", record_string(run->config.project.workspace), "log",
                     record_string(run->log.text), "approval",
                     settings_unlisted_name(run->unlisted));
}

void run_abandon(struct run *run, const struct error *error)
{
    struct supervisor *supervisor = &run->supervisor;
    int status = 0;
    if (supervisor->init > 0) {
        supervisor_stop_sandbox(supervisor);
        waitpid(supervisor->init, &status, 0);
    }
    if (supervisor->proxy.pid > 0)
        proxy_process_reap(&supervisor->proxy, true, NULL);
    if (*error->text || WIFSIGNALED(status))
        error_report("%s", *error->text ? error->text : "the sandbox was killed while it started");
    if (run->log.exists && !run->config.settings.log)
        unlink(run->log.text);
}

int run_status(const struct run *run)
{
    const struct supervisor *supervisor = &run->supervisor;
    const int status = supervisor->exit.wait_status;
    if (supervisor->failed)
        return ERROR_EXIT_STATUS;
    if (supervisor->exit.timed_out)
        return RUN_TIMEOUT_STATUS;
    if (run->config.settings.fail_on_deny && audit_totals(&run->audit).denied > 0)
        return RUN_DENIED_STATUS;
    return WIFSIGNALED(status) ? STATUS_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

void run_summarise(const struct run *run)
{
    const bool quiet = run->config.settings.quiet;
    for (size_t i = 0; i < run->changed.count; i++)
        audit_changed(&run->audit, run->changed.items[i]);
    if (run->unlisted == UNLISTED_LEARN)
        summary_print_learnt(&run->supervisor.summary);
    if (!quiet) {
        summary_print_refusals(&run->supervisor.summary, run->log.text);
        summary_print_changes(&run->changed);
    }
    limits_report(&run->limit_state, &run->supervisor.exit, &run->audit, quiet);
}

void run_close_log(struct run *run, int status)
{
    const struct supervisor *supervisor = &run->supervisor;
    const bool had_proxy = run->rules.policy != NULL;
    if (!audit_exit(&run->audit, status, clock_ms() - run->started_ms, had_proxy))
        error_report("cannot finish the audit log %s: %m", run->log.text);
    struct error error;
    if (run->syslog.run && !syslog_close(&run->syslog, &error))
        error_report("%s", error.text);
    if (supervisor->failed)
        error_report("%s", supervisor->failure.text);
}

void run_free(struct run *run)
{
    staging_remove(run->staging);
    free(run->staging);
    limits_free(&run->limit_state);
    summary_free(&run->supervisor.summary);
    layout_free(&run->layout);
    subprocess_free(&run->engine);
    memory_strings_free(&run->missing);
    memory_strings_free(&run->changed);
    path_free(&run->log);
    tls_setup_free(&run->tls_setup);
    subprocess_free(&run->approval_command.program);
    ruleset_free(&run->rules);
    upstream_free(&run->route);
    grants_free(&run->grants);
    memory_strings_free(&run->command);
    config_free(&run->config);
}
