/*
 * Init is forked before the files are planned, so that it makes the namespaces meanwhile. This
 * hands it the rest of its `struct sandbox_spec`: the plan, the staging folder, the command, the
 * environment, the pty and the trace hook. They are the first packet on init's channel.
 */
#pragma once

#include "launcher/backend/backend.h"

/* An init that has ended is no failure here, as the wait for its readiness tells the cause. */
bool late_spec_send(int channel, const struct sandbox_spec *spec, struct error *error);

/* Waits for those fields, and fills them in. Ends the process if the supervisor gives up. */
void late_spec_receive(struct sandbox_spec *spec);
