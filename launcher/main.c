/* The entry point. One table of subcommands drives both the dispatch and the help. */
#include "common/memory.h"
#include "launcher/backend/container/docker_router.h"
#include "launcher/backend/stdio.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/outside_only.h"
#include "launcher/inside/client.h"
#include "launcher/inside/xdg_open.h"
#include "launcher/review/review.h"
#include "launcher/wrapper/wrapper.h"

#include <string.h>

static const struct {
    const char *name;
    int (*run)(char *const *arguments);
    const char *help;
    const char *heading; /* starts a new group in --help */
} COMMANDS[] = {
    {"run", commands_run, "run a command in the sandbox", "Running a command"},
    {"exec", commands_exec, "run a second command, such as a shell, in a live run", NULL},
    {"status", commands_status, "show the settings in effect, and the live runs", NULL},
    {"doctor", commands_doctor,
     "check that this machine can run the sandbox, and show how to fix it", NULL},

    {"diff", commands_diff, "show what a run changed", "Reviewing what a run did"},
    {"undo", commands_undo, "take back what a run changed", NULL},
    {"redo", commands_redo, "take back an undo", NULL},
    {"log", commands_log, "read the audit log", NULL},
    {"why", commands_why, "show the latest refusals, and how to allow each", NULL},

    {"allow", commands_allow, "add rules to your allowlist, or to this project's",
     "Choosing which hosts are allowed"},
    {"deny", commands_deny, "add deny rules", NULL},
    {"remove", commands_remove, "remove rules", NULL},
    {"list", commands_list, "show the rules in effect and their sources", NULL},
    {"edit", commands_edit, "open an allowlist in your editor", NULL},
    {"check", commands_check, "find the mistakes in an allowlist", NULL},
    {"explain", commands_explain,
     "show why a host, a path or an environment variable is allowed or denied", NULL},

    {"approve", commands_approve, "answer approval prompts from another terminal",
     "Controlling a live run"},
    {"publish", commands_publish, "let the host reach a port in the sandbox", NULL},
    {"host-port", commands_host_port, "let the sandbox reach a port on the host", NULL},

    {"trust", commands_trust, "review and accept the project's .sbx-net.ini",
     "Settings and upkeep"},
    {"import", commands_import, "convert srt's or Claude Code's sandbox settings", NULL},
    {"clean", commands_clean, "show and free snapshots, caches and logs", NULL},
    {"disable", commands_disable, "turn the sandbox off for all new runs", NULL},
    {"enable", commands_enable, "turn the sandbox back on", NULL},
    {"proxy", commands_proxy, "run the filtering proxy alone, with no sandbox", NULL},
};

static void print_help(FILE *out)
{
    fputs("A sandbox for coding agents: only allowed hosts, and writes only to the project.\n\n"
          "  sbx-net run -- claude\n"
          "  sbx-net diff --stat\n"
          "  sbx-net run --allow example.org -- curl https://example.org/\n"
          "  sbx-net allow example.org\n"
          "  sbx-net log --denied\n\n"
          "Usage: sbx-net COMMAND [OPTIONS] | COMMAND --help | --help | --version\n",
          out);
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
        if (COMMANDS[i].heading)
            fprintf(out, "\n%s:\n", COMMANDS[i].heading);
        fprintf(out, "  %-10s  %s\n", COMMANDS[i].name, COMMANDS[i].help);
    }
}

static int dispatch(const char *name, char *const *arguments)
{
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
        if (strcmp(name, COMMANDS[i].name) != 0)
            continue;
        stdio_open_closed();
        if (inside_is_here()) {
            const int status = outside_only_check(name, arguments);
            return status != 0 ? status : COMMANDS[i].run(arguments);
        }
        struct error error;
        if (!review_killed_runs(&error))
            error_report("%s", error.text);
        return COMMANDS[i].run(arguments);
    }
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_help(stdout);
        return 0;
    }
    if (strcmp(name, "--version") == 0) {
        puts("sbx-net " SBX_NET_VERSION);
        return 0;
    }
    error_report("'%s' is not a command.\nSee: sbx-net --help", name);
    return COMMANDS_USAGE_STATUS;
}

int main(int argc, char **argv)
{
    if (wrapper_is_this_process())
        return wrapper_main(argv);
    if (argc > 0 && strcmp(basename(argv[0]), XDG_OPEN_NAME) == 0)
        return xdg_open_main(argv + 1);
    if (argc > 0 && strcmp(basename(argv[0]), DOCKER_ROUTER_NAME) == 0)
        docker_router_main(argv[0]);
    if (argc < 2) {
        print_help(stderr);
        return COMMANDS_USAGE_STATUS;
    }
    const int status = dispatch(argv[1], argv + 2);
    const bool flushed = fflush(stdout) == 0;
    if (flushed && !ferror(stdout))
        return status;
    error_report("cannot write the output: %m");
    return COMMANDS_USAGE_STATUS;
}
