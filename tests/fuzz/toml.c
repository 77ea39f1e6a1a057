/* Codex's config, which is parsed even if a run could have written it. */
#include "launcher/util/toml.h"
#include "tests/fuzz/fuzz.h"

FUZZ(input)
{
    AUTO_FREE char *value = toml_top_level_value(input, "url");
    REQUIRE(!value || memmem(input.data, input.length, value, strlen(value)));
}
