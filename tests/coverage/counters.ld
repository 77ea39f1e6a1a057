/* Gathers gcc's coverage counters on pages of their own, for counters.c. */
SECTIONS
{
    .counters (NOLOAD) : ALIGN(CONSTANT(MAXPAGESIZE))
    {
        counters_start = .;
        *(.bss.__gcov0.*)
        . = ALIGN(CONSTANT(MAXPAGESIZE));
        counters_end = .;
    }
}
INSERT BEFORE .bss;
