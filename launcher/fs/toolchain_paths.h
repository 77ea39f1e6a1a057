/* The tables of where toolchains are, and of how to recognise one. Each list ends with NULL. */
#pragma once

/* Files and folders that are shown whole. Each is absolute, or starts with ~ or a variable. */
extern const char *const TOOLCHAIN_PATHS[];

/* The names of folders that hold nothing but programs. */
extern const char *const TOOLCHAIN_PATHS_PROGRAM_FOLDERS[];

/* If the parent of such a folder has one of these, all of the parent is one installation. */
extern const char *const TOOLCHAIN_PATHS_INSTALLATION_SIGNS[];

/* With one of these, the parent is a prefix, which may hold other things besides its parts. */
extern const char *const TOOLCHAIN_PATHS_PREFIX_SIGNS[];
extern const char *const TOOLCHAIN_PATHS_PREFIX_PARTS[];
