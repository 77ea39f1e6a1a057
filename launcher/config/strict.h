/*
 * The key `strict`. This file settles whether it is on, what it cannot be combined with, and
 * the read scope.
 * strict_rules.c makes its rules, and run/strict_remotes.c those for the project's remotes.
 */
#pragma once

#include "launcher/config/settings.h"

/* Runs before the values are parsed. */
bool strict_add(struct settings *settings, struct error *error);
