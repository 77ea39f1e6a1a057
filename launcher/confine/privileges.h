/* Drops privileges and data that a process inherited. Any failure ends the process. */
#pragma once

#include <stddef.h>

/* Drops every capability, and makes sure that no exec gives any back, even to user 0. */
void privileges_drop(void);

/* Erases the arguments and environment that this process started with, which /proc shows. */
void privileges_erase_argv_and_environ(void);

/* Keeps an exec from giving capabilities. `privileges_drop` does this too. */
void privileges_empty_bounding_set(void);
