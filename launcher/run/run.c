#include "launcher/run/run.h"

#include "audit/record.h"
#include "common/text.h"
#include "launcher/supervisor/signals.h"

#include <sys/wait.h>

enum { STATUS_SIGNAL_BASE = 128, MAX_SHOWN_WORDS = 32, MAX_SHOWN_WORD = 256 };

static bool has_proxy(const struct run *run)
{
    return run->network.rules.policy != NULL;
}

struct supervisor_args run_begin_supervising(struct run *run)
{
    return (struct supervisor_args){
        .proxy = &run->network.proxy,
        .tls_helper = &run->network.tls_helper,
        .plan = &run->sandbox.layout.plan,
        .limit_state = &run->sandbox.limit_state,
        .seccomp_filter = -1,
        .ports_channel = -1,
        .tracer_channel = -1,
        .pty_master = -1,
        .signals = signals_block(&run->signal_mask),
        .rules = &run->network.rules,
        .grants = &run->config.grants,
        .inspects = run->network.tls_setup.inspects,
        .approval_command = &run->network.approval_command,
        .secret_refresh = &run->network.secret_refresh,
        .audit = &run->log.audit,
        .syslog = &run->log.syslog,
        .control_server.fd = -1,
    };
}

bool run_log_start(const struct run *run, struct audit_start record, struct error *error)
{
    record.command = run->config.command.items;
    record.workspace = run->config.loaded.project.workspace;
    record.project = run->config.loaded.project.root;
    record.user = run->config.loaded.xdg.user;
    record.limits = limits_describe(&run->sandbox.limit_state);
    if (has_proxy(run)) {
        record.strict = run->config.loaded.settings.strict;
        record.policy_hash = run->network.policy_hash;
        record.approval = settings_unlisted_name(run->network.unlisted);
    }
    if (!audit_start(&run->log.audit, &record))
        return error_set(error, "cannot write the audit log %s: %m", run->log.file.text);
    return true;
}

/* A command line can be megabytes long, and the description must fit in one packet. */
static json_t *start_of_command(const struct strings *command)
{
    json_t *words = json_array();
    for (size_t i = 0; i < command->count && i < MAX_SHOWN_WORDS; i++) {
        char word[MAX_SHOWN_WORD];
        text_copy(word, sizeof word, command->items[i]);
        json_array_append_new(words, record_string(word));
    }
    return words;
}

json_t *run_describe(const struct run *run)
{
    return json_pack("{ss si so so so ss}", "run", run->log.audit.run, "pid", getpid(), "command",
                     start_of_command(&run->config.command), "workspace",
                     record_string(run->config.loaded.project.workspace), "log",
                     record_string(run->log.file.text), "approval",
                     settings_unlisted_name(run->network.unlisted));
}

void run_abandon(struct run *run, const struct error *error)
{
    const struct sandbox *sandbox = &run->sandbox.process;
    int status = 0;
    if (sandbox->pid > 0) {
        sandbox->backend->stop(sandbox, STOP_RUN_ENDS);
        waitpid(sandbox->pid, &status, 0);
    }
    run_network_reap(&run->network);
    run_snapshots_abandon(&run->snapshots);
    if (*error->text)
        error_report("%s", error->text);
    else if (WIFSIGNALED(status))
        error_report("the sandbox was killed while it started");
    if (run->log.file.exists && !run->config.loaded.settings.log)
        unlink(run->log.file.text);
}

int run_status(const struct run *run)
{
    const int status = run->result.exit.wait_status;
    if (run->result.failed)
        return ERROR_EXIT_STATUS;
    if (run->result.exit.timed_out)
        return RUN_TIMEOUT_STATUS;
    if (run->config.loaded.settings.fail_on_deny && audit_totals(&run->log.audit).denied > 0)
        return RUN_DENIED_STATUS;
    return WIFSIGNALED(status) ? STATUS_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

void run_summarise(const struct run *run)
{
    const bool quiet = run->config.loaded.settings.quiet;
    for (size_t i = 0; i < run->changed.count; i++)
        audit_changed(&run->log.audit, run->changed.items[i]);
    if (run->network.unlisted == UNLISTED_LEARN)
        summary_print_learnt(&run->result.summary);
    if (!quiet) {
        summary_print_refusals(&run->result.summary, run->log.file.text);
        tracer_print_report(&run->tracer);
        summary_print_placeholders(&run->result.summary);
        summary_print_changes(&run->changed);
        run_snapshots_summarise(&run->snapshots);
    }
    limits_report(&run->sandbox.limit_state, &run->result.exit, &run->log.audit, quiet);
}

void run_finish(struct run *run, int status)
{
    run_log_close(&run->log, status, has_proxy(run));
    if (run->result.failed)
        error_report("%s", run->result.failure.text);
}

/* The kernel takes the sandbox and the proxy apart while the run is reviewed and reported. */
static void reap_children(struct run *run)
{
    run_network_reap(&run->network);
    if (run->result.has_unreaped_sandbox)
        waitpid(run->sandbox.process.pid, NULL, 0);
}

void run_free(struct run *run)
{
    reap_children(run);
    tracer_free(&run->tracer);
    run_sandbox_free(&run->sandbox);
    run_snapshots_free(&run->snapshots);
    summary_free(&run->result.summary);
    memory_strings_free(&run->changed);
    path_free(&run->log.file);
    run_network_free(&run->network);
    grants_free(&run->config.grants);
    memory_strings_free(&run->config.command);
    config_free(&run->config.loaded);
}
