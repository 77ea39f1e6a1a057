/* git's index, which the command can write. */
#include "launcher/git/index.h"
#include "tests/fuzz/fuzz.h"

FUZZ(input)
{
    AUTO_GIT_INDEX struct git_index index = {0};
    buffer_add(&index.file, input.data, input.length);
    if (!git_index_parse(&index, NULL) || index.is_split)
        return;

    /* What we write can be read again. */
    AUTO_GIT_INDEX struct git_index written = {0};
    git_index_format(&index, &written.file);
    REQUIRE(git_index_parse(&written, NULL));

    if (written.hash_size != index.hash_size)
        return; /* Made-up bytes can add up for both sizes. */
    REQUIRE(written.count == index.count);
    for (size_t i = 0; i < index.count; i++)
        REQUIRE(strcmp(written.entries[i].path, index.entries[i].path) == 0);
}
