#include "launcher/backend/container/init_program.h"

/* The Makefile defines INIT_PROGRAM as the executable's path. */
__asm__(".pushsection .rodata\n"
        "init_program_start: .incbin \"" INIT_PROGRAM "\"\n"
        "init_program_end:\n"
        ".popsection");

#pragma GCC visibility push(hidden)
extern const char init_program_start[];
extern const char init_program_end[];
#pragma GCC visibility pop

struct reader init_program_bytes(void)
{
    return (struct reader){init_program_start,
                           (uintptr_t)init_program_end - (uintptr_t)init_program_start};
}
