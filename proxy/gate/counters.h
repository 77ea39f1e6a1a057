/* Counters in memory that all workers of a gateway share. A run has none. */
#pragma once

#include "common/reason.h"

#include <stdatomic.h>
#include <stdint.h>

struct counters {
    _Atomic uint64_t last_id;
    _Atomic uint64_t open_connections;
    _Atomic uint64_t connections[REASON_COUNT];
    _Atomic uint64_t requests[REASON_COUNT];
};
