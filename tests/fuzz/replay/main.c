/* Gives each file to a fuzz target once, so that the corpus can be replayed without libFuzzer. */
#include "tests/fuzz/fuzz.h"

int main(int argc, char **argv)
{
    REQUIRE(argc > 1);
    for (int i = 1; i < argc; i++) {
        AUTO_CLOSE const int fd = open(argv[i], O_RDONLY);
        AUTO_BUFFER struct buffer file = {0};
        REQUIRE(buffer_read_file(&file, fd, SIZE_MAX / 2));
        AUTO_FREE uint8_t *exact = memcpy(memory_zeroed(file.length), file.memory, file.length);
        LLVMFuzzerTestOneInput(exact, file.length);
    }
    printf("%s: replayed %d inputs\n", argv[0], argc - 1);
    return 0;
}
