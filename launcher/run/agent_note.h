/*
 * Tells a profile's agent that it is sandboxed. Each agent gets the note by a means of its own that
 * adds to the user's instructions, and that changes none of their files.
 */
#pragma once

#include "launcher/run/run.h"

/* Adds to the run's planned files, variables or command. Call this once the files are planned. */
void agent_note_add(struct run *run);
