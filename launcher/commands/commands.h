/*
 * The subcommands. main.c calls one with the arguments after its name, and exits with its result.
 *
 * A subcommand parses its options, calls the lower layers and prints. Each is in the file of its
 * name, except that allow.c also has `deny` and `remove`, enable.c has `disable`, undo.c has
 * `redo`, and port.c has `publish` and `host-port`. approve_interactive.c is the terminal mode of
 * `approve`, why_file.c is a part of `why`, outside_only.c turns subcommands away inside a sandbox,
 * and shared.c has the helpers that several subcommands use.
 */
#pragma once

/* The exit status of every command but `run` and `exec` on bad usage or bad input. */
enum { COMMANDS_USAGE_STATUS = 2 };

int commands_run(char *const *arguments);
int commands_exec(char *const *arguments);
int commands_diff(char *const *arguments);
int commands_undo(char *const *arguments);
int commands_redo(char *const *arguments);
int commands_allow(char *const *arguments);
int commands_deny(char *const *arguments);
int commands_remove(char *const *arguments);
int commands_list(char *const *arguments);
int commands_edit(char *const *arguments);
int commands_approve(char *const *arguments);
int commands_log(char *const *arguments);
int commands_clean(char *const *arguments);
int commands_status(char *const *arguments);
int commands_publish(char *const *arguments);
int commands_host_port(char *const *arguments);
int commands_trust(char *const *arguments);
int commands_import(char *const *arguments);
int commands_explain(char *const *arguments);
int commands_why(char *const *arguments);
int commands_check(char *const *arguments);
int commands_enable(char *const *arguments);
int commands_disable(char *const *arguments);
int commands_proxy(char *const *arguments);
int commands_doctor(char *const *arguments);
