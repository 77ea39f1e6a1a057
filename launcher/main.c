/* The entry point. One table of subcommands drives both the dispatch and the help. */
#include "common/memory.h"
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
} COMMANDS[] = {
    {"run", commands_run, "run a command in the sandbox"},
    {"exec", commands_exec, "run a second command, such as a shell, in a live run"},
    {"diff", commands_diff, "show what a run changed"},
    {"undo", commands_undo, "take back what a run changed"},
    {"redo", commands_redo, "take back an undo"},
    {"allow", commands_allow, "add rules to your allowlist, or to this project's"},
    {"deny", commands_deny, "add deny rules"},
    {"remove", commands_remove, "take rules out again"},
    {"list", commands_list, "show the rules in force and their sources"},
    {"edit", commands_edit, "open an allowlist in your editor"},
    {"explain", commands_explain, "show why a host, a path or a variable is in or out of reach"},
    {"why", commands_why, "show the latest refusals, and how to allow each"},
    {"check", commands_check, "find the mistakes in an allowlist"},
    {"approve", commands_approve, "answer the questions of live runs"},
    {"log", commands_log, "read the audit log"},
    {"clean", commands_clean, "show and free snapshots, caches and logs"},
    {"status", commands_status, "show the settings in force, and the live runs"},
    {"publish", commands_publish, "make a port of a live run appear on the host"},
    {"host-port", commands_host_port, "make a port of the host appear in a live run"},
    {"trust", commands_trust, "review and accept the project's .sbx-net.ini"},
    {"import", commands_import, "convert srt's or Claude Code's sandbox settings"},
    {"enable", commands_enable, "turn the sandbox back on"},
    {"disable", commands_disable, "turn it off for all new runs"},
    {"proxy", commands_proxy, "run the filtering proxy alone, with no sandbox"},
    {"doctor", commands_doctor, "try each step of a run, and show how to fix what fails"},
};

static void print_help(FILE *out)
{
    fputs("A sandbox for coding agents: only allowed hosts, and writes only to the project.\n\n"
          "  sbx-net run -- claude\n"
          "  sbx-net run --allow example.org -- curl https://example.org/\n"
          "  sbx-net allow example.org\n"
          "  sbx-net log --denied\n\n"
          "Usage: sbx-net COMMAND [OPTIONS] | --help | --version\n\n"
          "Commands, each with its own --help:\n",
          out);
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        fprintf(out, "  %-10s  %s\n", COMMANDS[i].name, COMMANDS[i].help);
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
