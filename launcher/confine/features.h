/* The layers of the native sandbox. Only `--enforcement warn` runs without one of them. */
#pragma once

#include <stdbool.h>

struct sandbox_features {
    bool namespaces;
    bool mounts;
    bool network;
    bool seccomp;
    int landlock_abi; /* 0: none */
};
