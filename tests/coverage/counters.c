/*
 * Linked into the coverage build alone. gcov saves a process's counters when it calls exit, which
 * ours mostly do not: they call _exit or exec, are killed, or are confined and can write no file.
 * So all processes of a program count in one shared mapping of PROGRAM.counters, made before main.
 * A last run with SAVE_COUNTERS set writes the sums as .gcda files.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

extern char counters_start[], counters_end[];

void __gcov_dump(void);

/* Takes the place of the saving at exit, which would count everything many times. */
void __wrap___gcov_exit(void)
{
}

/* Inside a sandbox, a further sbx-net cannot open the file, and goes uncounted. */
__attribute__((constructor)) static void share_counters(void)
{
    char program[PATH_MAX] = "";
    char path[sizeof program + sizeof ".counters"];
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        return;
    snprintf(path, sizeof path, "%s.counters", program);
    const int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return;
    const off_t size = counters_end - counters_start;
    if (lseek(file, 0, SEEK_END) < size)
        abort();
    if (mmap(counters_start, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) ==
        MAP_FAILED)
        abort();
    close(file);
    if (!getenv("SAVE_COUNTERS"))
        return;
    __gcov_dump();
    _exit(0);
}
