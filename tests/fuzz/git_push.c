/*
 * The bodies that rules for git read: pushes, plain and in gzip, and LFS batches. What a push's
 * start has decided must not depend on the bytes after it.
 */
#include "proxy/wire/git_push.h"
#include "proxy/wire/gzip.h"
#include "proxy/wire/lfs.h"
#include "tests/fuzz/fuzz.h"

enum { MAX_DECOMPRESSED = 40000 };

static void try_push(struct reader input)
{
    struct operation_content whole = {0};
    struct operation_content start = {0};
    struct git_push_features features;
    const enum parse_result early =
        git_push_parse((struct reader){input.data, input.length / 2}, false, &start, &features);
    const enum parse_result result = git_push_parse(input, true, &whole, &features);
    REQUIRE(result != PARSE_INCOMPLETE);
    REQUIRE(early == PARSE_INCOMPLETE || (early == result && start.ref_count == whole.ref_count));
    AUTO_BUFFER struct buffer report = {0};
    AUTO_BUFFER struct buffer response = {0};
    for (size_t i = 0; i < whole.ref_count; i++) {
        const struct reader name = reader_of(whole.refs[i].name);
        REQUIRE(reader_starts_with(name, "refs/") && !strstr(name.data, ".."));
        REQUIRE(fuzz_is_harmless(name) && !strpbrk(name.data, " \n"));
        git_push_add_rejection(&report, name.data, "refused");
    }
    git_push_write_response(&features, buffer_bytes(&report), input, &response);
    operation_free_content(&whole);
    operation_free_content(&start);
}

FUZZ(input)
{
    static bool is_loaded;
    if (!is_loaded)
        is_loaded = gzip_load(NULL);
    REQUIRE(is_loaded);
    try_push(input);
    bool uploads;
    lfs_read_batch(input, &uploads);
    AUTO_BUFFER struct buffer decompressed = {0};
    gzip_decompress(input, MAX_DECOMPRESSED, &decompressed);
    REQUIRE(decompressed.length <= MAX_DECOMPRESSED);
    try_push(buffer_bytes(&decompressed));
}
