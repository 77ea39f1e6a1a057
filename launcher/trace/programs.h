/* Logs the programs that are started, within a limit on the size of their records. */
#pragma once

#include "audit/audit.h"
#include "common/memory.h"

enum {
    PROGRAMS_MAX_COMMAND = 8 * 1024,          /* bytes of arguments in one record */
    PROGRAMS_MAX_LOG_SIZE = 128 * 1024 * 1024 /* bytes of all records of a run, before escaping */
};

struct programs {
    const struct audit *audit;
    const struct strings *secrets; /* the values to mask */
    size_t logged_size;
    uint64_t unlogged;
};

/* `start.command` is ignored in favour of `words`, which need not be masked or short. */
void programs_log(struct programs *programs, struct audit_program start,
                  const struct strings *words);

/* Logs the command that trace_hook_attach has described in this file. */
void programs_log_announced(struct programs *programs, int file);
