/* Tests which layers of the sandbox work here, by setting each one up in a process of its own. */
#pragma once

#include "common/error.h"

enum probe {
    PROBE_NAMESPACES,
    PROBE_MOUNTS,
    PROBE_NETWORK,
    PROBE_LANDLOCK,
    PROBE_SECCOMP,
    PROBE_COUNT
};

enum probe_outcome { PROBE_WORKS, PROBE_WEAKER, PROBE_FAILED, PROBE_UNTRIED };

struct probe_result {
    enum probe_outcome outcome;
    struct error detail; /* may have several lines, or none */
};

const char *probe_name(enum probe probe);

/* Mounts and the network stay untried if there are no namespaces. `max_abi` is 0 for no cap. */
void probe_all(int max_abi, struct probe_result out[PROBE_COUNT]);

/* Runs our own executable with `arguments` as its argv. The probe works if the exit status is 0. */
struct probe_result probe_program(char *const *arguments);
