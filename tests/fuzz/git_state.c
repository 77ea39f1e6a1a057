/* Refs and reflogs in a snapshot, which the command can write. */
#include "launcher/snapshot/git_state.h"

#include "common/text.h"
#include "tests/fuzz/fuzz.h"

FUZZ(input)
{
    AUTO_GIT_REFS struct git_refs refs = {0};
    git_state_parse_packed_refs(input, &refs);
    for (size_t i = 0; i < refs.count; i++) {
        const char *name = refs.items[i].name;
        REQUIRE(text_starts_with(name, "refs/") && !strstr(name, ".."));
        REQUIRE(fuzz_is_harmless(reader_of(name)));
        REQUIRE(git_state_ref(&refs, name) == refs.items[i].value);
    }

    AUTO_FREE char *value = git_state_parse_ref(input);
    if (value) {
        AUTO_FREE char *again = git_state_parse_ref(reader_of(value));
        REQUIRE(again && strcmp(again, value) == 0);
    }

    for (struct reflog_line line; git_state_next_reflog_line(&input, &line);) {
        REQUIRE(!reader_contains(line.whole, '\n'));
        REQUIRE(fuzz_is_harmless(line.old_id) && fuzz_is_harmless(line.new_id));
    }
}
