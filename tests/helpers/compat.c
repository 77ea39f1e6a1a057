/* Usage: compat NUMBER [ARGUMENT...]  Makes a 32-bit x86 system call, and prints its result. */
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    long words[4] = {0};
    for (int i = 1; i < argc && i <= 4; i++)
        words[i - 1] = strtol(argv[i], NULL, 0);
#ifdef __x86_64__
    __asm__ volatile("int $0x80"
                     : "+a"(words[0])
                     : "b"(words[1]), "c"(words[2]), "d"(words[3])
                     : "memory");
    printf("%d\n", (int)words[0]);
    return 0;
#else
    return 2;
#endif
}
