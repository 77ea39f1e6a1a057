/* Turns away the subcommands that cannot work inside a sandbox. The sandbox is what stops them. */
#pragma once

/* Returns 0 if the subcommand works inside. Otherwise says who must run it, and returns a status.
 */
int outside_only_check(const char *name, char *const *arguments);
