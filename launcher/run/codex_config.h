/* Sends the secrets of the built-in codex profile to where Codex's own settings point. */
#pragma once

#include "launcher/config/load.h"

/*
 * If Codex is given an `openai_base_url`, makes that the host of the profile's secrets. A file that
 * an earlier run could have written is not believed. `command` may be NULL.
 */
void codex_config_apply(struct config *config, const struct strings *command);
