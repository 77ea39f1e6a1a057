/* The name under which tmux and ps show a run. */
#pragma once

/*
 * Puts `/NAME` before this process's command line, and cuts the end to fit. `arguments` are the
 * last ones that main() got. Their strings are overwritten.
 */
void title_set(const char *name, char *const *arguments);
